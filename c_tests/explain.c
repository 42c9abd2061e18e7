// Explaining from C: a program, its recordings and its tuning. The counts follow from reopened_rows.c.
#include "check.h"

#include <math.h>
#include <unistd.h>

enum { READS = 60, ROW = 4096, CHUNK = 128 * ROW };

static double in_hdf5(const proftune_time_split *time) { return time->codec + time->storage + time->library; }

static int cancel(const proftune_progress *progress, void *stage) {
    *(proftune_stage *)stage = progress->stage;
    return 1;
}

static const proftune_explanation_result *check_counts(const proftune_explanation *explanation) {
    const proftune_explanation_result *result;
    OK(proftune_explanation_get(explanation, &result));
    CHECK(result->file_count == 1 && result->dataset_count == 1);
    CHECK(!strcmp(result->files[0]->path, "grid.h5") && result->files[0]->opens == READS + 1);
    const proftune_dataset_cost *grid = result->datasets[0];
    CHECK(!strcmp(grid->path, "grid.h5") && !strcmp(grid->name, "/grid"));
    CHECK(grid->opens == READS + 1 && grid->reads == READS && grid->writes == 1);
    CHECK(grid->bytes_wanted == 2 * CHUNK + READS * ROW && grid->bytes_moved == (2 + READS) * CHUNK);
    CHECK(grid->dimension_count == 2 && grid->shape[0] == 256 && grid->shape[1] == 1024);
    CHECK(grid->chunk_dimension_count == 2 && grid->chunk[0] == 128 && grid->chunk[1] == 1024);
    CHECK(!strcmp(grid->layout, "chunked") && !strcmp(grid->element_type, "H5T_IEEE_F32LE"));
    CHECK(grid->filter_count == 2 && !strcmp(grid->filters[0], "shuffle") && !strcmp(grid->filters[1], "deflate 1"));
    const proftune_site_cost *site = result->sites[0];
    CHECK(strstr(site->location, "reopened_rows.c:1000") && !strcmp(site->location, grid->location));
    CHECK(!strcmp(site->function, "H5Dread") && site->calls == READS);
    CHECK(fabs(grid->seconds - in_hdf5(grid->time)) < 1e-9);
    CHECK(0 < site->seconds && site->seconds < grid->seconds && grid->seconds < result->files[0]->seconds);
    return result;
}

static void check_time_and_memory(const proftune_explanation_result *result) {
    const proftune_time_split *time = result->time;
    CHECK(time->codec > 0 && time->storage > 0 && fabs(in_hdf5(time) + time->outside - result->wall_seconds) < 1e-6);
    double codec = 0, end = 0;
    for (size_t i = 0; i < result->slice_count; i++) {
        CHECK(fabs(result->timeline[i]->start - end) < 1e-9);
        end += result->timeline[i]->seconds;
        codec += result->timeline[i]->time->codec;
    }
    CHECK(fabs(codec - time->codec) < 1e-3);
    const proftune_memory_use *memory = result->memory;
    CHECK(memory->chunk_caches >= CHUNK && memory->identifiers == 0);
    CHECK(memory->chunk_caches + memory->transfers + memory->metadata <= memory->peak);
    const proftune_process_cost *process = result->processes[0];
    CHECK(result->process_count == 1 && process->rank == -1 && process->peak_memory == memory->peak);
    CHECK(*process->host && !strcmp(process->program, "reopened_rows") && process->time->codec == time->codec);
}

static void check_facts(const proftune_explanation *explanation, const proftune_explanation_result *result) {
    proftune_facts *facts;
    proftune_findings *findings;
    const proftune_findings_result *found;
    OK(proftune_facts_new(&facts));
    OK(proftune_facts_assert_explanation(facts, explanation));
    OK(proftune_facts_advise(facts, NULL, &findings));
    OK(proftune_findings_get(findings, &found));
    CHECK(result->advice_count > 0 && found->advice_count == result->advice_count);
    CHECK(!strcmp(found->advice[0]->message, result->advice[0]->message));
    proftune_findings_free(findings);
    proftune_facts_free(facts);
}

static void explain_a_failing_program(const char *program) {
    const char *argv[] = {"sh", "-c", "\"$0\" grid.h5 && exit 3", program, NULL};
    proftune_explanation *explanation;
    proftune_trial *trial;
    char *text;
    double bytes;
    OK(proftune_explain(argv, NULL, &explanation));
    const proftune_explanation_result *result = check_counts(explanation);
    CHECK(result->exit_status == 3 && result->warning_count == 1 && strstr(result->warnings[0], "status 3"));
    check_time_and_memory(result);
    check_facts(explanation, result);
    OK(proftune_explanation_render(explanation, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "file_reopened");
    OK(proftune_explanation_render(explanation, PROFTUNE_FORM_CSV, 0, &text));
    check_text(text, "\"/grid\",61,60,1,");
    OK(proftune_explanation_report(explanation, "page.html"));
    CHECK(!system("grep -q reopened_rows.c:1000 page.html"));
    OK(proftune_explanation_trial(explanation, &trial));
    proftune_explanation_free(explanation);
    OK(proftune_trial_value(trial, 0, "H5Dread", "BYTES_MOVED", PROFTUNE_EXCLUSIVE, &bytes));
    CHECK(bytes == (double)READS * (double)CHUNK);
    proftune_trial_free(trial);
}

static void explain_with_the_accelerator(const char *const *argv) {
    proftune_settings *settings;
    proftune_explanation *explanation;
    uint64_t bytes = 0;
    OK(proftune_settings_new(&settings));
    OK(proftune_settings_set(settings, "accelerate", "true"));
    DEFAULT_OPTIONS(proftune_explain_options, options);
    options.settings = settings;
    OK(proftune_explain(argv, &options, &explanation));
    const proftune_explanation_result *result;
    OK(proftune_explanation_get(explanation, &result));
    for (size_t i = 0; i < result->share_count; i++)
        bytes += result->acceleration[i]->is_accelerated * result->acceleration[i]->bytes;
    CHECK(bytes == (2 + READS) * CHUNK && result->accelerator_gain == 0);
    proftune_explanation_free(explanation);
    proftune_settings_free(settings);
}

static void record_calls(const char *const *argv) {
    proftune_recording *recording;
    proftune_explanation *explanation;
    proftune_replay *replay;
    int status;
    OK(proftune_record_calls(argv, "calls", NULL, &status));
    OK(proftune_recording_open("calls", &recording));
    OK(proftune_recording_explain(recording, NULL, &explanation));
    CHECK(status == 0 && check_counts(explanation)->exit_status == 0);
    proftune_explanation_free(explanation);
    CHECK(proftune_recording_replay(recording, NULL, &replay) && strstr(proftune_last_error(), "only a call log"));

    proftune_stage stage = PROFTUNE_STAGE_RUNNING;
    DEFAULT_OPTIONS(proftune_explain_options, options);
    options.on_progress = cancel;
    options.progress_data = &stage;
    FAILS(proftune_recording_explain(recording, &options, &explanation), PROFTUNE_ERROR_CANCELLED, "cancelled");
    CHECK(!explanation && stage == PROFTUNE_STAGE_REPLAYING);
    proftune_recording_free(recording);
}

static void keep_a_tunings_explanation(const char *const *argv) {
    proftune_tuning *tuning;
    const proftune_tuning_result *result;
    proftune_explanation *copy;
    DEFAULT_OPTIONS(proftune_tune_options, options);
    options.no_verify = 1;
    OK(proftune_tune(argv, &options, &tuning));
    OK(proftune_tuning_get(tuning, &result));
    check_counts(result->explanation);
    OK(proftune_explanation_copy(result->explanation, &copy));
    proftune_tuning_free(tuning);
    check_counts(copy);
    proftune_explanation_free(copy);
}

static void explain_without_a_call_log(const char *path) {
    proftune_recording *recording;
    proftune_explanation *explanation;
    const proftune_explanation_result *result;
    proftune_trial *trial;
    OK(proftune_recording_open(path, &recording));
    OK(proftune_recording_explain(recording, NULL, &explanation));
    proftune_recording_free(recording);
    OK(proftune_explanation_get(explanation, &result));
    CHECK(!result->time && result->site_count == 0 && strstr(result->warnings[0], "no call log"));
    CHECK(result->file_count == 1 && !strcmp(result->files[0]->path, "names.h5") && result->files[0]->opens == 1);
    FAILS(proftune_explanation_trial(explanation, &trial), PROFTUNE_ERROR_PROGRAM, "no call log");
    proftune_explanation_free(explanation);
}

int main(int argc, char **argv) {
    char folder[] = "explain-XXXXXX";
    CHECK(argc == 4 && mkdtemp(folder) && !chdir(folder));
    const char *program[] = {argv[1], "grid.h5", NULL};
    explain_a_failing_program(argv[1]);
    explain_with_the_accelerator(program);
    record_calls(program);
    keep_a_tunings_explanation(program);
    explain_without_a_call_log(argv[2]);
    CHECK(!system("rm -r calls grid.h5 page.html") && !chdir("..") && !rmdir(folder));
    return 0;
}
