/* A data logger flushes after each block of samples, which writes every channel's unfinished chunk again. The cure
 * flushes after a hundred blocks. */
#include "job.h"

enum { CHANNELS = 8, BLOCKS = 2500, BLOCK = 2048, CHUNK = 100 * BLOCK };

/* The job has no input. */
static void make(void) {}

static void run(bool cured) {
    int blocks_per_flush = cured ? 100 : 1;
    hsize_t count = BLOCK;
    hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 1, (hsize_t[]){CHUNK});
    hid_t disk = H5Screate_simple(1, (hsize_t[]){BLOCKS * BLOCK}, NULL), memory = H5Screate_simple(1, &count, NULL);
    hid_t channels[CHANNELS];
    for (int channel = 0; channel < CHANNELS; channel++) {
        char name[32];
        snprintf(name, sizeof name, "channel_%d", channel);
        channels[channel] = H5Dcreate2(file, name, H5T_NATIVE_INT, disk, H5P_DEFAULT, creation, H5P_DEFAULT);
    }
    for (int block = 0; block < BLOCKS; block++) {
        hsize_t start = block * count;
        H5Sselect_hyperslab(disk, H5S_SELECT_SET, &start, NULL, &count, NULL);
        for (int channel = 0; channel < CHANNELS; channel++) {
            int samples[BLOCK];
            for (int i = 0; i < BLOCK; i++) samples[i] = (start + i) * (channel + 1) % 4096;
            H5Dwrite(channels[channel], H5T_NATIVE_INT, memory, disk, H5P_DEFAULT, samples);
        }
        if ((block + 1) % blocks_per_flush == 0) H5Fflush(file, H5F_SCOPE_LOCAL);
    }
    for (int channel = 0; channel < CHANNELS; channel++) H5Dclose(channels[channel]);
    H5Sclose(memory);
    H5Sclose(disk);
    H5Pclose(creation);
    H5Fclose(file);
}
