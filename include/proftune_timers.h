// Conveniences for proftune's timers: a one-line macro, a scope guard and printing for C++, and a switch that compiles
// them all out.
//
// Define PROFTUNE_NO_TIMERS before including this. Every call on timers and averages then becomes PROFTUNE_OK, with
// handles NULL, figures 0 and text empty, and the program need not link to proftune. Arguments are still evaluated.
// proftune_last_error and proftune_string_free do nothing either, so such a file should use no other part of proftune.
#ifndef PROFTUNE_TIMERS_H
#define PROFTUNE_TIMERS_H

#include "proftune.h"

#ifdef PROFTUNE_NO_TIMERS
#include <string.h>

static inline proftune_status proftune_nothing_(void) { return PROFTUNE_OK; }

static inline proftune_status proftune_zero_(void *output, size_t size) {
    if (output) memset(output, 0, size);
    return PROFTUNE_OK;
}

static inline proftune_status proftune_no_text_(char **text) {
    static char empty[1];
    *text = empty;
    return PROFTUNE_OK;
}

#define PROFTUNE_ZERO_(output) proftune_zero_((output), sizeof *(output))
#define proftune_timers_new(name, timers) ((void)(name), PROFTUNE_ZERO_(timers))
#define proftune_timers_new_with(name, options, timers) ((void)(name), (void)(options), PROFTUNE_ZERO_(timers))
#define proftune_timers_global(timers) PROFTUNE_ZERO_(timers)
#define proftune_timers_set_metadata(timers, key, value) \
    ((void)(timers), (void)(key), (void)(value), proftune_nothing_())
#define proftune_timers_timer(timers, name, timer) ((void)(timers), (void)(name), PROFTUNE_ZERO_(timer))
#define proftune_timers_overall(timers, timer) ((void)(timers), PROFTUNE_ZERO_(timer))
#define proftune_timers_average(timers, under, name, average) \
    ((void)(timers), (void)(under), (void)(name), PROFTUNE_ZERO_(average))
#define proftune_timers_render(timers, form, width, text) \
    ((void)(timers), (void)(form), (void)(width), proftune_no_text_(text))
#define proftune_string_free(text) ((void)(text))
#define proftune_last_error() ("")
#define proftune_timers_print(timers, file) ((void)(timers), (void)(file), proftune_nothing_())
#define proftune_timers_format(timers, buffer, size, length) \
    ((void)(timers), proftune_zero_((buffer), (size) > 0), proftune_zero_((length), sizeof(size_t)))
#define proftune_timers_trial(timers, trial) ((void)(timers), PROFTUNE_ZERO_(trial))
#define proftune_timers_write(timers, folder) ((void)(timers), (void)(folder), proftune_nothing_())
#define proftune_timers_free(timers) ((void)(timers))
#define proftune_timer_start(timer) ((void)(timer), proftune_nothing_())
#define proftune_timer_stop(timer) ((void)(timer), proftune_nothing_())
#define proftune_timer_end_scope(timer) ((void)(timer), proftune_nothing_())
#define proftune_timer_set_group(timer, group) ((void)(timer), (void)(group), proftune_nothing_())
#define proftune_timer_reset(timer) ((void)(timer), proftune_nothing_())
#define proftune_timer_read(timer, reading) ((void)(timer), PROFTUNE_ZERO_(reading))
#define proftune_average_add(average, value) ((void)(average), (void)(value), proftune_nothing_())
#define proftune_average_reset(average) ((void)(average), proftune_nothing_())
#define proftune_average_read(average, reading) ((void)(average), PROFTUNE_ZERO_(reading))
#define proftune_average_quantile(average, fraction, value) ((void)(average), (void)(fraction), PROFTUNE_ZERO_(value))
#endif

// Times the rest of a block, in C or C++, with the timers of proftune_timers_global. The name is read only once.
//
//     PROFTUNE_TIME("solve");
//     PROFTUNE_TIME_IN("halo exchange", "MPI");
#define PROFTUNE_TIME(name) PROFTUNE_TIME_IN(name, NULL)
#ifdef PROFTUNE_NO_TIMERS
#define PROFTUNE_TIME_IN(name, group) ((void)(name), (void)(group))
#else
#define PROFTUNE_TIME_IN(name, group) PROFTUNE_TIME_NUMBERED_(name, group, __COUNTER__)
#define PROFTUNE_TIME_NUMBERED_(name, group, number) PROFTUNE_TIME_AS_(name, group, number)
#define PROFTUNE_TIME_AS_(name, group, number)                                                    \
    static proftune_timer *proftune_site_##number;                                                \
    __attribute__((cleanup(proftune_leave_), unused)) proftune_timer *proftune_running_##number = \
        proftune_enter_(&proftune_site_##number, (name), (group))

static inline proftune_timer *proftune_enter_(proftune_timer **site, const char *name, const char *group) {
    proftune_timer *timer = __atomic_load_n(site, __ATOMIC_ACQUIRE);
    if (!timer) {
        const proftune_timers *timers;
        if (proftune_timers_global(&timers) != PROFTUNE_OK || proftune_timers_timer(timers, name, &timer) != PROFTUNE_OK)
            return timer;
        if (group) proftune_timer_set_group(timer, group);
        __atomic_store_n(site, timer, __ATOMIC_RELEASE);
    }
    proftune_timer_start(timer);
    return timer;
}

static inline void proftune_leave_(proftune_timer **timer) {
    if (*timer) proftune_timer_end_scope(*timer);
}
#endif

#ifdef __cplusplus
#include <memory>
#include <ostream>

namespace proftune {
// Each setting has its own names, so that files compiled with and without timers can be linked together.
#ifdef PROFTUNE_NO_TIMERS
inline namespace without_timers {
#else
inline namespace with_timers {
#endif

// Runs a timer until the end of the block: proftune::Scope running(timer);
class [[nodiscard]] Scope {
public:
    explicit Scope(const proftune_timer *timer) noexcept
        : timer_(proftune_timer_start(timer) == PROFTUNE_OK ? timer : nullptr) {}
    ~Scope() {
        if (timer_) proftune_timer_end_scope(timer_);
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

private:
    const proftune_timer *timer_;
};

}  // inline namespace
}  // namespace proftune

// Prints the report, and not the address: std::cout << timers;
static inline std::ostream &operator<<(std::ostream &stream, const proftune_timers *timers) {
    char *text;
    if (proftune_timers_render(timers, PROFTUNE_FORM_TEXT, 0, &text) != PROFTUNE_OK) {
        stream.setstate(std::ios::failbit);
        return stream;
    }
#ifndef PROFTUNE_NO_TIMERS
    stream << std::unique_ptr<char, void (*)(char *)>(text, proftune_string_free).get();
#endif
    return stream;
}

static inline std::ostream &operator<<(std::ostream &stream, const proftune_timers &timers) { return stream << &timers; }
#endif

#endif
