// Timers and averages. proftune_timers.h has the scope guard, and PROFTUNE_NO_TIMERS, which compiles these out too.
#ifndef PROFTUNE_TIMERS_HPP
#define PROFTUNE_TIMERS_HPP

#include "../proftune_timers.h"
#include "options.hpp"
#include "trial.hpp"

namespace proftune {

using TimersOptions = Options<proftune_timers_options>;

// The calls are spelled out below, since they may be macros. Compiled out, nothing may refer to the library.
#ifdef PROFTUNE_NO_TIMERS
inline namespace without_timers {
namespace timers_detail {
inline void check(proftune_status) noexcept {}
inline std::string take_text(char *) { return {}; }
#else
inline namespace with_timers {
namespace timers_detail {
using detail::check;
using detail::take_text;
#endif
inline void free_timers(proftune_timers *timers) { proftune_timers_free(timers); }
}  // namespace timers_detail

// This and Average belong to their Timers. Copy them freely, to any thread.
class Timer {
public:
    explicit Timer(const proftune_timer *handle) noexcept : handle_(handle) {}
    // For Scope, and for the C API.
    operator const proftune_timer *() const noexcept { return handle_; }

    void start() const { timers_detail::check(proftune_timer_start(handle_)); }
    void stop() const { timers_detail::check(proftune_timer_stop(handle_)); }
    void end_scope() const { timers_detail::check(proftune_timer_end_scope(handle_)); }
    void set_group(Text group) const { timers_detail::check(proftune_timer_set_group(handle_, group)); }
    void reset() const { timers_detail::check(proftune_timer_reset(handle_)); }
    proftune_timer_reading read() const {
        proftune_timer_reading reading;
        timers_detail::check(proftune_timer_read(handle_, &reading));
        return reading;
    }

private:
    const proftune_timer *handle_;
};

class Average {
public:
    explicit Average(const proftune_average *handle) noexcept : handle_(handle) {}
    operator const proftune_average *() const noexcept { return handle_; }

    void add(double value) const { timers_detail::check(proftune_average_add(handle_, value)); }
    void reset() const { timers_detail::check(proftune_average_reset(handle_)); }
    proftune_average_reading read() const {
        proftune_average_reading reading;
        timers_detail::check(proftune_average_read(handle_, &reading));
        return reading;
    }
    double quantile(double fraction) const {
        double value;
        timers_detail::check(proftune_average_quantile(handle_, fraction, &value));
        return value;
    }

private:
    const proftune_average *handle_;
};

class Timers : public detail::Owner<proftune_timers, timers_detail::free_timers> {
public:
    using Owner::Owner;
    explicit Timers(Text name) : Owner(start(name)) {}
    Timers(Text name, const TimersOptions &options) : Owner(start(name, options)) {}

    // The whole process's, which PROFTUNE_TIME uses. They are never freed.
    static const Timers &global() {
        static const Timers *const kept = [] {
            const proftune_timers *found;
            timers_detail::check(proftune_timers_global(&found));
            return new Timers(const_cast<proftune_timers *>(found));
        }();
        return *kept;
    }

    void set_metadata(Text key, Text value) const {
        timers_detail::check(proftune_timers_set_metadata(handle(), key, value));
    }
    Timer timer(Text name) const & {
        proftune_timer *found;
        timers_detail::check(proftune_timers_timer(handle(), name, &found));
        return Timer(found);
    }
    Timer overall() const & {
        proftune_timer *found;
        timers_detail::check(proftune_timers_overall(handle(), &found));
        return Timer(found);
    }
    Average average(Text name) const & { return average(Timer(nullptr), name); }
    Average average(Timer under, Text name) const & {
        proftune_average *found;
        timers_detail::check(proftune_timers_average(handle(), under, name, &found));
        return Average(found);
    }
    // These would outlive a temporary.
    Timer timer(Text) const && = delete;
    Timer overall() const && = delete;
    Average average(Text) const && = delete;
    Average average(Timer, Text) const && = delete;

    std::string render(proftune_form form = PROFTUNE_FORM_TEXT, size_t width = 0) const {
        char *text;
        timers_detail::check(proftune_timers_render(handle(), form, width, &text));
        return timers_detail::take_text(text);
    }
    void print(FILE *file = stdout) const { timers_detail::check(proftune_timers_print(handle(), file)); }
    // Like snprintf: gives the length that the whole report needs.
    size_t format(char *buffer, size_t size) const {
        size_t length;
        timers_detail::check(proftune_timers_format(handle(), buffer, size, &length));
        return length;
    }
    void write(const Path &folder) const { timers_detail::check(proftune_timers_write(handle(), folder.c_str())); }
    // A Trial needs the library, even where the timers are compiled out; it is then empty.
    Trial trial() const {
        proftune_trial *made;
        timers_detail::check(proftune_timers_trial(handle(), &made));
        return Trial(made);
    }

    friend std::ostream &operator<<(std::ostream &stream, const Timers &timers) { return stream << timers.handle(); }

private:
    static proftune_timers *start(Text name) {
        proftune_timers *made;
        timers_detail::check(proftune_timers_new(name, &made));
        return made;
    }
    static proftune_timers *start(Text name, const TimersOptions &options) {
        proftune_timers *made;
        timers_detail::check(proftune_timers_new_with(name, &options, &made));
        return made;
    }
};

}  // inline namespace
}  // namespace proftune

#endif
