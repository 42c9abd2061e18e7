// From a recording to H5Pset_mdc_config: tunes a recording, and sets the result on a file access list.
//
//     cc tune_and_apply.c $(pkg-config --cflags --libs proftune hdf5) -o tune_and_apply
//     ./tune_and_apply long_names.recording
#include <proftune_hdf5.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s RECORDING\n", argv[0]);
        return 2;
    }
    proftune_recording *recording = NULL;
    proftune_tuning *tuning = NULL;
    const proftune_tuning_result *result = NULL;
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);

    int failed = proftune_recording_open(argv[1], &recording) != PROFTUNE_OK ||
                 proftune_recording_tune(recording, NULL, &tuning) != PROFTUNE_OK ||
                 proftune_tuning_get(tuning, &result) != PROFTUNE_OK ||
                 proftune_hdf5_apply(result->recommended->settings, fapl) < 0;  // calls H5Pset_mdc_config
    if (failed) {
        fprintf(stderr, "%s\n", proftune_last_error());
    } else {
        // fapl is ready for H5Fopen.
        proftune_cache_config config;
        failed = proftune_hdf5_get(fapl, &config) < 0;
        for (size_t i = 0; i < result->advice_count; i++) printf("%s\n", result->advice[i]->message);
        if (!failed) printf("max_size is now %zu MiB\n", config.max_size >> 20);
    }

    H5Pclose(fapl);
    proftune_tuning_free(tuning);
    proftune_recording_free(recording);
    return failed;
}
