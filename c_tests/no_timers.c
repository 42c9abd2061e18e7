// With the timers compiled out, this links to no proftune.
#define PROFTUNE_NO_TIMERS
#include <proftune_timers.h>
#ifdef __cplusplus
#include <sstream>
#endif

int main(void) {
    proftune_timers *timers;
    proftune_timer *timer;
    proftune_average *average;
    proftune_timer_reading reading;
    char report[8] = "old";
    int evaluated = 0;
    if (proftune_timers_new("app", &timers) != PROFTUNE_OK) return puts(proftune_last_error());
    proftune_timers_timer(timers, "solve", &timer);
    proftune_timers_average(timers, timer, "size", &average);
    PROFTUNE_TIME("block");
    proftune_timer_start(timer);
    proftune_average_add(average, evaluated++);
    proftune_timer_stop(timer);
    proftune_timer_read(timer, &reading);
    proftune_timers_print(timers, stdout);
    proftune_timers_format(timers, report, sizeof report, NULL);
#ifdef __cplusplus
    proftune::Scope running(timer);
    std::ostringstream stream;
    if (!(stream << timers) || !stream.str().empty()) return 1;
#endif
    proftune_timers_free(timers);
    return timer || reading.calls || report[0] || evaluated != 1;
}
