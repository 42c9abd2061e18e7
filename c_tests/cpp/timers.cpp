// Timers and averages, on a clock that the test moves.
#include "check.hpp"

#include <proftune/timers.hpp>
#include <sstream>

using namespace proftune;

static void step() {
    PROFTUNE_TIME("step");
    PROFTUNE_TIME_IN("halo", "MPI");
}

static void one_line_timers_have_groups_and_metadata() {
    for (int round = 0; round < 3; round++) step();
    Timers::global().set_metadata(std::string_view("cells and more").substr(0, 5), "4096");
    Timers::global().timer("step").set_group("IO");
    const Trial trial = Timers::global().trial();
    CHECK(trial.value(0, "program => step => halo", {}, PROFTUNE_CALLS) == 3);
    CHECK(trial.value(0, "cells", {}, PROFTUNE_METADATA) == 4096);
    const Findings findings = trial.advise();
    const proftune_overview &overview = *findings.result().overview;
    CHECK(overview.communication > 0 && overview.io > 0 && !has(findings.render(), "TAU_"));
}

static void a_scope_stops_what_was_left_running_and_says_so() {
    const Timers timers("app");
    const Timer outer = timers.timer("outer"), inner = timers.timer("inner");
    for (int round = 0; round < 200; round++) {
        Scope running(outer);
        inner.start();
    }
    const std::string report = timers.render();
    CHECK(std::count(report.begin(), report.end(), '\n') < 10 && outer.read().calls == 200 && !inner.read().running);
    CHECK(has(report, "\"inner\" was still running at the end of the scope of \"outer\""));
    THROWS(outer.end_scope(), PROFTUNE_ERROR_ORDER, "not running");
}

int main() {
    one_line_timers_have_groups_and_metadata();
    a_scope_stops_what_was_left_running_and_says_so();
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
