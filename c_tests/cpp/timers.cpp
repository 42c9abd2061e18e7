// Timers and averages, on a clock that the test moves.
#include "check.hpp"

#include <proftune/timers.hpp>
#include <sstream>

using namespace proftune;

int main() {
    Scratch scratch;
    uint64_t now = 0;
    TimersOptions options;
    options.clock = [](void *data) { return *static_cast<uint64_t *>(data); };
    options.clock_data = &now;
    const Timers timers("app", options);
    const Timer solve = timers.timer("solve");
    const Average size = timers.average(solve, "size");
    {
        Scope running(solve);
        now += 2'000'000'000;
        for (int sample : {1, 2, 9}) size.add(sample);
    }
    solve.start();
    now += 1'000'000'000;
    solve.stop();
    THROWS(solve.stop(), PROFTUNE_ERROR_ORDER, "solve");
    CHECK(solve.read().calls == 2 && solve.read().inclusive_seconds == 3 && timers.overall().read().running);
    CHECK(size.read().mean == 4 && size.quantile(0.5) == 2 && timers.average("alone").read().count == 0);
    timers.write("run");
    CHECK(timers.trial().value(0, "solve") == 3e6 && Trial::open("run").value(0, "solve") == 3e6);

    const std::string report = timers.render();
    std::ostringstream stream;
    stream << timers;
    char start[4], printed[4096] = "";
    FILE *file = fmemopen(printed, sizeof printed, "w");
    timers.print(file);
    fclose(file);
    CHECK(has(report, "solve") && stream.str() == report && printed == report);
    CHECK(timers.format(start, sizeof start) >= report.size() && start == report.substr(0, 3));

    size.reset();
    solve.reset();
    CHECK(size.read().count == 0 && solve.read().calls == 0 && has(Timers("plain").render(), "plain"));
}
