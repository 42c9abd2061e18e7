// A compiler's own graph and counts, and a traced build made with the flags that the library gives.
#include "check.h"

// 0 enters, 1 tests, 2 is the body, and 3 returns.
static const proftune_flow_edge EDGES[] = {{0, 1}, {1, 2}, {2, 1}, {1, 3}};

static proftune_flow_function *counted_loop(void) {
    proftune_flow_function *function;
    const size_t known[] = {0, 1}, first_path[] = {0, 1, 2};
    const uint64_t counts[] = {2, 5000000000};
    const uint32_t lines[] = {7, 8};
    uint64_t number;
    OK(proftune_flow_function_new("sum", 4, EDGES, 4, &function));
    OK(proftune_flow_function_set_source(function, "sum.c", 5));
    OK(proftune_flow_function_set_block(function, 1, &lines[0], 1, 2, 0));
    OK(proftune_flow_function_set_block(function, 2, &lines[1], 1, -1, -1));
    FAILS(proftune_flow_function_set_block(function, 4, NULL, 0, 0, 0), PROFTUNE_ERROR_ARGUMENT, "no block 4");
    FAILS(proftune_flow_function_add_edge_counts(function, known, counts, 1), PROFTUNE_ERROR_ARGUMENT, "not follow");
    OK(proftune_flow_function_add_edge_counts(function, known, counts, 2));
    OK(proftune_flow_function_set_loop_size(function, 0, 9, 4));
    OK(proftune_flow_function_add_trips(function, 0, 65, 2));
    FAILS(proftune_flow_function_add_trips(function, 1, 65, 2), PROFTUNE_ERROR_ARGUMENT, "no loop 1");
    FAILS(proftune_flow_function_path_number(function, first_path, 2, &number), PROFTUNE_ERROR_ARGUMENT, "not a path");
    OK(proftune_flow_function_path_number(function, first_path, 3, &number));
    OK(proftune_flow_function_add_path(function, number, 2, 0));
    FAILS(proftune_flow_function_add_path(function, 4, 1, 0), PROFTUNE_ERROR_ARGUMENT, "no path 4");
    return function;
}

static void check_two_runs(const proftune_flow_function *function) {
    const proftune_flow_function_result *result;
    const proftune_flow_path_result *way;
    proftune_flow_path *path;
    char *text;
    OK(proftune_flow_function_get(function, &result));
    CHECK(result->block_counts[1] == 10000000004 && result->edge_counts[3] == 4 && result->blocks[3]->dominator == 1);
    CHECK(result->loop_count == 1 && result->possible_paths == 4 && result->edges_to_count_count == 2);
    const proftune_flow_loop *loop = result->loops[0];
    CHECK(loop->line == 7 && loop->instructions == 9 && loop->unroll == 4 && loop->iterations == 10000000000);
    CHECK(loop->trip_histogram[65] == 4 && loop->iteration_histogram[64] == 4);
    CHECK(result->has_paths && result->path_count == 1 && result->path_counts[0] == 4);
    OK(proftune_flow_function_path(function, result->path_numbers[0], &path));
    OK(proftune_flow_path_get(path, &way));
    CHECK(way->block_count == 3 && way->edges[2] == result->cut_edges[0] && way->lines[0] == 7 && way->lines[1] == 8);
    proftune_flow_path_free(path);
    OK(proftune_flow_function_render(function, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "instructions 9, unroll 4");
    OK(proftune_flow_function_dot(function, &text));
    check_text(text, "2 -> 1");
}

static void build_store_and_apply(const char *file) {
    proftune_flow *flow, *stored;
    proftune_flow_function *function = counted_loop(), *found, *changed;
    const proftune_flow_function_result *own;
    OK(proftune_flow_new(&flow));
    OK(proftune_flow_add(flow, function));
    OK(proftune_flow_write(flow, file));
    OK(proftune_flow_open(file, NULL, &stored));
    OK(proftune_flow_merge(flow, stored));
    FAILS(proftune_flow_merge(flow, flow), PROFTUNE_ERROR_ARGUMENT, "itself");
    OK(proftune_flow_function_get(function, &own));
    OK(proftune_flow_find(flow, "sum", "sum.c", own->hash, &found));
    check_two_runs(found);
    proftune_flow_function_free(found);
    FAILS(proftune_flow_find(flow, "sum", NULL, own->hash + 1, &found), PROFTUNE_ERROR_STALE, "sum in sum.c is stale");
    OK(proftune_flow_find(flow, "other", NULL, own->hash, &found));
    CHECK(found == NULL);
    OK(proftune_flow_function_new("sum", 4, EDGES, 3, &changed));
    OK(proftune_flow_function_set_source(changed, "sum.c", 5));
    FAILS(proftune_flow_add(flow, changed), PROFTUNE_ERROR_STALE, "stale");
    proftune_flow_function_free(changed);
    proftune_flow_function_free(function);
    proftune_flow_free(stored);
    proftune_flow_free(flow);
}

static void trace_and_advise(const char *program) {
    char *cflags, *ldflags, *text, command[2000];
    OK(proftune_flow_cflags(&cflags));
    OK(proftune_flow_ldflags(&ldflags));
    const char *source = "volatile int s; int main(void) { for (int i = 0; i < 5000; i++) s++; return 3; }";
    snprintf(command, sizeof command, "echo '%s' | cc %s -x c - %s -o %s", source, cflags, ldflags, program);
    CHECK(system(command) == 0);
    proftune_string_free(cflags);
    proftune_string_free(ldflags);

    const char *argv[] = {program, NULL};
    const proftune_flow_result *result;
    proftune_flow *flow;
    proftune_flow_function *function;
    proftune_facts *facts;
    proftune_findings *findings;
    int status;
    OK(proftune_flow_record(argv, NULL, NULL, &status, &flow));
    OK(proftune_flow_get(flow, &result));
    CHECK(status == 3 && result->source == PROFTUNE_FLOW_TRACED && result->function_count == 1);
    FAILS(proftune_flow_function_at(flow, 1, &function), PROFTUNE_ERROR_ARGUMENT, "no function 1");
    OK(proftune_flow_function_at(flow, 0, &function));
    proftune_flow_function_free(function);
    OK(proftune_flow_render(flow, "ma*", 0, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "\"trips\":5001");
    OK(proftune_facts_new(&facts));
    OK(proftune_facts_assert_flow(facts, flow));
    OK(proftune_facts_advise(facts, NULL, &findings));
    OK(proftune_findings_render(findings, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "#pragma GCC unroll 8");
    proftune_findings_free(findings);
    proftune_facts_free(facts);
    proftune_flow_free(flow);
}

int main(void) {
    char folder[] = "flow-XXXXXX", file[64];
    CHECK(mkdtemp(folder));
    snprintf(file, sizeof file, "%s/sum.flow", folder);
    build_store_and_apply(file);
    snprintf(file, sizeof file, "%s/app", folder);
    trace_and_advise(file);
    return 0;
}
