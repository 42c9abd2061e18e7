// A compiler's own graph and counts, and a traced build.
#include "check.hpp"

#include <proftune/advice.hpp>

using namespace proftune;

static void build_store_and_find() {
    // 0 enters, 1 tests, 2 is the body, and 3 returns.
    FlowFunction sum("sum", 4, {{0, 1}, {1, 2}, {2, 1}, {1, 3}});
    sum.set_source("sum.c", 5);
    sum.set_block(1, {7}, 2, 0);
    sum.set_block(2, std::vector<uint32_t>{8});
    THROWS(sum.add_edge_counts({0, 1}, {2}), PROFTUNE_ERROR_ARGUMENT, "one count");
    sum.add_edge_counts({0, 1}, {2, 128});
    sum.set_loop_size(0, 9, 4);
    CHECK(trip_histogram(loops(sum.result())[0]).empty());
    sum.add_trips(0, 65, 2);
    sum.add_path(sum.path_number({0, 1, 2}), 2);

    Flow flow;
    flow.add(sum);
    flow.write("sum.flow");
    CHECK(reports(flow, "1 of 1 function ran"));
    flow.merge(Flow::open("sum.flow"));
    const uint64_t hash = sum.result().hash;
    CHECK(!flow.find("other", {}, hash));
    THROWS(flow.find("sum", {}, hash + 1), PROFTUNE_ERROR_STALE, "stale");
    const FlowFunction twice = flow.find("sum", "sum.c", hash).value();
    CHECK(block_counts(twice.result())[1] == 260 && trip_histogram(loops(twice.result())[0])[65] == 4);
    const FlowPath path = twice.path(path_numbers(twice.result())[0]);
    CHECK(blocks(path.result()).size() == 3 && lines(path.result())[1] == 8);
    CHECK(has(twice.render(), "instructions 9, unroll 4") && has(twice.dot(), "2 -> 1"));
}

static void trace_and_advise() {
    const std::string source = "volatile int s; int main(void) { for (int i = 0; i < 5000; i++) s++; return 3; }";
    const std::string build = "cc " + flow_cflags() + " -x c - " + flow_ldflags() + " -o app";
    CHECK(system(("echo '" + source + "' | " + build).c_str()) == 0);
    const auto [flow, exit_status] = record_flow({"./app"});
    CHECK(exit_status == 3 && flow.result().function_count == 1 && has(flow.function_at(0).render(), "main"));
    CHECK(has(flow.render(PROFTUNE_FORM_JSON, 0, "ma*"), "\"trips\":5001"));
    Facts facts;
    facts.assert_flow(flow);
    CHECK(has(facts.advise().render(), "#pragma GCC unroll 8"));
    TrialBuilder samples;
    samples.put({}, "main", "TIME", PROFTUNE_EXCLUSIVE, 1e6);
    facts.assert_flow(flow, samples.finish());
    CHECK(has(facts.advise().render(PROFTUNE_FORM_JSON), "of the time"));
}

int main() {
    Scratch scratch;
    build_store_and_find();
    trace_and_advise();
}
