// Rewriting a file from C, for a program and for recordings. The shapes follow from film.c.
#include "check.h"

#include <unistd.h>

static int note_stage(const proftune_progress *progress, void *stages) {
    *(unsigned *)stages |= 1u << progress->stage;
    return 0;
}

static int cancel_when_verifying(const proftune_progress *progress, void *unused) {
    (void)unused;
    return progress->stage == PROFTUNE_STAGE_VERIFYING;
}

static const proftune_repacking_result *check_layout(const proftune_repacking *repacking) {
    const proftune_repacking_result *result;
    OK(proftune_repacking_get(repacking, &result));
    CHECK(!result->why_not_written && result->dataset_count == 1 && result->warning_count == 0);
    CHECK(result->bytes_after > 0 && result->bytes_after <= result->bytes_before + result->bytes_before / 4);
    CHECK(result->rewrite_seconds > 0 && result->break_even_runs > 0 && result->predicted_speedup > 2);
    const proftune_new_layout *film = result->datasets[0];
    CHECK(!strcmp(film->name, "/film") && film->dimension_count == 3 && film->shape[0] == 160);
    CHECK(film->old_chunk_dimension_count == 3 && film->old_chunk[0] == 1 && film->old_filter_count == 2);
    CHECK(film->chunk_dimension_count == 3 && film->chunk[0] >= 40 && film->chunk[1] * film->chunk[2] <= 256);
    CHECK(strstr(film->filters[film->filter_count - 1], "deflate") && !strcmp(film->old_filters[0], "shuffle"));
    CHECK(film->source_argument_count == 1 && strstr(film->source_arguments[0], "H5Pset_chunk(dcpl, 3,"));
    const proftune_slower_access *frame = film->slower[0];
    CHECK(frame->dimension_count == 3 && frame->selection[0] == 1 && frame->slowdown > 10);
    return result;
}

static void for_a_program(const char *const *pixels) {
    proftune_repacking *repacking;
    unsigned stages = 0;
    char *text;
    DEFAULT_OPTIONS(proftune_repack_options, options);
    options.on_progress = note_stage;
    options.progress_data = &stages;
    OK(proftune_repack("film.h5", "proved.h5", pixels, &options, &repacking));
    const proftune_repacking_result *result = check_layout(repacking);
    CHECK(result->verdict == PROFTUNE_VERDICT_FASTER && result->speedup_low > 1 && result->runs >= 5);
    CHECK(result->measured_repacked->reads < result->measured_baseline->reads / 10);
    CHECK(stages >> PROFTUNE_STAGE_REWRITING == 3 && stages & 1u << PROFTUNE_STAGE_PROVING);
    OK(proftune_repacking_render(repacking, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "Wrote proved.h5");
    OK(proftune_repacking_render(repacking, PROFTUNE_FORM_CSV, 0, &text));
    check_text(text, "\"/film\",\"[160,128,128]\"");
    OK(proftune_repacking_report(repacking, "page.html"));
    CHECK(!system("h5diff film.h5 proved.h5 && grep -q H5Pset_chunk page.html"));
    proftune_repacking_free(repacking);
    FAILS(proftune_repack("film.h5", "proved.h5", pixels, NULL, &repacking), PROFTUNE_ERROR_IO, "proved.h5 exists");
}

static void for_a_recording(const char *const *pixels) {
    proftune_recording *recording;
    proftune_repacking *repacking;
    int status;
    OK(proftune_record_calls(pixels, "calls", NULL, &status));
    OK(proftune_recording_open("calls", &recording));
    const proftune_recording *recordings[] = {recording};
    DEFAULT_OPTIONS(proftune_repack_options, options);
    FAILS(proftune_repack("film.h5", "new.h5", NULL, &options, &repacking), PROFTUNE_ERROR_ARGUMENT, "give a program");
    options.recordings = recordings;
    options.recording_count = 1;
    options.on_progress = cancel_when_verifying;
    FAILS(proftune_repack("film.h5", "new.h5", NULL, &options, &repacking), PROFTUNE_ERROR_CANCELLED, "cancelled");
    CHECK(access("new.h5", F_OK) && system("ls -d proftune-* 2>/dev/null"));
    options.on_progress = NULL;
    OK(proftune_repack("film.h5", "new.h5", NULL, &options, &repacking));
    const proftune_repacking_result *result = check_layout(repacking);
    CHECK(result->verdict == PROFTUNE_VERDICT_PREDICTED && !result->measured_baseline && !access("new.h5", F_OK));
    proftune_repacking_free(repacking);
    proftune_recording_free(recording);
}

int main(int argc, char **argv) {
    char folder[] = "repack-XXXXXX", command[64];
    CHECK(argc == 4 && mkdtemp(folder) && !chdir(folder));
    const char *make[] = {argv[1], "make", "film.h5", NULL}, *pixels[] = {argv[1], "pixels", "film.h5", NULL};
    int status;
    OK(proftune_run(make, NULL, &status));
    for_a_program(pixels);
    for_a_recording(pixels);
    snprintf(command, sizeof command, "rm -r ../%s", folder);
    return system(command) != 0;
}
