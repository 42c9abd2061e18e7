// Explaining a program, its recordings and its tuning. The counts follow from reopened_rows.c.
#include "check.hpp"

#include <cmath>
#include <proftune/advice.hpp>

using namespace proftune;

constexpr uint64_t READS = 60, ROW = 4096, CHUNK = 128 * ROW;

static void check_counts(const Explanation &explanation) {
    const proftune_explanation_result &result = explanation.result();
    CHECK(files(result).size() == 1 && files(result)[0].opens == READS + 1 && warnings(result).empty());
    const proftune_dataset_cost &grid = datasets(result)[0];
    CHECK(grid.reads == READS && grid.bytes_wanted == 2 * CHUNK + READS * ROW);
    CHECK(shape(grid).size() == 2 && shape(grid)[0] == 256 && chunk(grid).size() == 2 && chunk(grid)[0] == 128);
    CHECK(filters(grid).size() == 2 && filters(grid)[1] == "deflate 1"sv);
    CHECK(has(sites(result)[0].location, "reopened_rows.c:1000") && processes(result).size() == 1);
    double codec = 0;
    for (const proftune_time_slice &slice : timeline(result)) codec += slice.time->codec;
    CHECK(codec > 0 && std::abs(codec - result.time->codec) < 1e-3);
}

static void a_program(const Command &command) {
    const Explanation explanation = explain(command);
    check_counts(explanation);
    CHECK(has(explanation.render(), "file_reopened") && reports(explanation, "reopened_rows.c:1000"));
    CHECK(explanation.trial().value(0, "H5Dread", "BYTES_MOVED") == READS * CHUNK);
    Facts facts;
    facts.assert_explanation(explanation);
    const Findings findings = facts.advise();
    CHECK(advice(findings.result())[0].message == std::string(advice(explanation.result())[0].message));

    ExplainOptions options;
    options.progress = stop;
    STOPS(explain(command, options), PROFTUNE_STAGE_RUNNING);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    Scratch scratch;
    const Command command{argv[1], "grid.h5"};
    a_program(command);

    CHECK(record_calls(command, "calls") == 0);
    check_counts(Recording::open("calls").explain());

    TuneOptions options;
    options.no_verify = 1;
    const std::optional<Explanation> kept = tune(command, options).explanation();
    check_counts(kept.value());

    const Recording without_calls = Recording::open(argv[2]);
    CHECK(!without_calls.tune().explanation());
    THROWS(without_calls.explain().trial(), PROFTUNE_ERROR_PROGRAM, "no call log");
}
