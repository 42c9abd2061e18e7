// Rewriting a file for a program, and for a recording. The shapes follow from film.c.
#include "check.hpp"

#include <proftune/repacking.hpp>

using namespace proftune;

static void check_layout(const Repacking &repacking) {
    CHECK(repacking.is_written() && datasets(repacking.result()).size() == 1 && warnings(repacking.result()).empty());
    const proftune_new_layout &film = datasets(repacking.result())[0];
    CHECK(shape(film)[0] == 160 && old_chunk(film)[0] == 1 && chunk(film)[0] >= 40);
    CHECK(has(filters(film)[filters(film).size() - 1], "deflate") && old_filters(film)[0] == "shuffle"sv);
    CHECK(has(source_arguments(film)[0], "H5Pset_chunk") && selection(slower(film)[0])[0] == 1);
    CHECK(has(repacking.render(), "/film") && reports(repacking, "H5Pset_chunk"));
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    Scratch scratch;
    CHECK(run({argv[1], "make", "film.h5"}) == 0);
    const Command pixels{argv[1], "pixels", "film.h5"};
    const Repacking proved = repack("film.h5", "proved.h5", pixels);
    check_layout(proved);
    CHECK(proved.result().verdict == PROFTUNE_VERDICT_FASTER);
    THROWS(repack("film.h5", "proved.h5", pixels), PROFTUNE_ERROR_IO, "proved.h5 exists");

    CHECK(record_calls(pixels, "calls") == 0);
    const Recording recording = Recording::open("calls");
    const proftune_recording *recordings[] = {recording.handle()};
    RepackOptions options;
    options.recordings = recordings;
    options.recording_count = 1;
    check_layout(repack("film.h5", "predicted.h5", {}, options));
}
