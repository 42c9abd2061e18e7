// A small multi-pass analysis that times itself, and asks for advice.
//
// Its workers take equal numbers of routines. But routines grow along the list and `interfere` is quadratic, so the
// last worker has most of the work. Usage: time_passes [REPEATS of the sort pass]
#include <proftune_timers.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>
#include <vector>

namespace {

constexpr size_t routine_count = 400, worker_count = 4;

struct Range {
    unsigned first, last;
};
using Routine = std::vector<Range>;

void check(proftune_status status) {
    if (status != PROFTUNE_OK) {
        std::cerr << proftune_last_error() << '\n';
        std::exit(1);
    }
}

struct Stats {
    proftune_timers *timers;
    proftune_timer *parse, *sort, *analyse, *interfere;
    proftune_average *symbols, *conflicts;

    Stats() {
        check(proftune_timers_new("passes", &timers));
        check(proftune_timers_timer(timers, "parse", &parse));
        check(proftune_timers_timer(timers, "sort", &sort));
        check(proftune_timers_timer(timers, "analyse", &analyse));
        check(proftune_timers_timer(timers, "interfere", &interfere));
        check(proftune_timers_average(timers, parse, "symbols", &symbols));
        check(proftune_timers_average(timers, interfere, "conflicts", &conflicts));
    }
    ~Stats() { proftune_timers_free(timers); }
};

Routine parse(const Stats &stats, size_t number) {
    proftune::Scope running(stats.parse);
    std::minstd_rand random(number + 1);
    Routine routine(10 + 5 * number);
    for (Range &range : routine) {
        range.first = random() % 10000;
        range.last = range.first + random() % 100;
    }
    proftune_average_add(stats.symbols, routine.size());
    return routine;
}

void sort(const Stats &stats, Routine &routine, int repeats) {
    proftune::Scope running(stats.sort);
    for (const Routine unsorted = routine; repeats-- > 0;) {
        routine = unsorted;
        std::sort(routine.begin(), routine.end(), [](Range a, Range b) { return a.first < b.first; });
    }
}

void interfere(const Stats &stats, const Routine &routine) {
    proftune::Scope running(stats.interfere);
    size_t conflicts = 0;
    for (Range a : routine)
        for (Range b : routine) conflicts += a.first <= b.last && b.first <= a.last;
    proftune_average_add(stats.conflicts, conflicts);
}

void advise(const Stats &stats) {
    proftune_trial *trial;
    proftune_facts *facts;
    proftune_findings *findings;
    const proftune_findings_result *result;
    check(proftune_timers_trial(stats.timers, &trial));
    check(proftune_facts_new(&facts));
    check(proftune_facts_assert_trial(facts, trial, 0));
    check(proftune_facts_advise(facts, nullptr, &findings));
    check(proftune_findings_get(findings, &result));
    for (size_t i = 0; i < result->advice_count; i++) std::cout << '\n' << result->advice[i]->message << '\n';
    proftune_findings_free(findings);
    proftune_facts_free(facts);
    proftune_trial_free(trial);
}

}  // namespace

int main(int argc, char **argv) {
    Stats stats;
    std::vector<Routine> routines;
    for (size_t number = 0; number < routine_count; number++) {
        routines.push_back(parse(stats, number));
        sort(stats, routines.back(), argc > 1 ? std::atoi(argv[1]) : 1);
    }
    std::vector<std::thread> workers;
    for (size_t worker = 0, share = routine_count / worker_count; worker < worker_count; worker++)
        workers.emplace_back([&, worker, share] {
            proftune::Scope running(stats.analyse);
            for (size_t i = 0; i < share; i++) interfere(stats, routines[worker * share + i]);
        });
    for (std::thread &worker : workers) worker.join();
    std::cout << stats.timers;
    advise(stats);
}
