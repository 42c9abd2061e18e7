// Usage: film ACTION FILE. A film is stored a frame a chunk, which suits "frames" and defeats "pixels".
// Each way of reading prints the sum of what it read.
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES = 160, SIDE = 128, PIXELS = 24, OWN_FILTER = 300 };

static int values[SIDE * SIDE];

static void transfer(hid_t film, const hsize_t *start, const hsize_t *count, int writes) {
    hid_t disk = H5Dget_space(film), memory = H5Screate_simple(3, count, NULL);
    H5Sselect_hyperslab(disk, H5S_SELECT_SET, start, NULL, count, NULL);
    if (writes ? H5Dwrite(film, H5T_NATIVE_INT, memory, disk, H5P_DEFAULT, values)
               : H5Dread(film, H5T_NATIVE_INT, memory, disk, H5P_DEFAULT, values))
        exit(1);
    H5Sclose(memory);
    H5Sclose(disk);
}

// Only this program has it.
static size_t own_filter(unsigned flags, size_t count, const unsigned *given, size_t bytes, size_t *room, void **data) {
    (void)flags, (void)count, (void)given, (void)room, (void)data;
    return bytes;
}

static int make(const char *path, int has_own_filter) {
    hsize_t shape[] = {FRAMES, SIDE, SIDE}, frame[] = {1, SIDE, SIDE};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, 3, frame);
    H5Pset_shuffle(list);
    H5Pset_deflate(list, 1);
    if (has_own_filter) H5Pset_filter(list, OWN_FILTER, 0, 0, NULL);
    hid_t film = H5Dcreate2(file, "film", H5T_NATIVE_INT, H5Screate_simple(3, shape, NULL), H5P_DEFAULT, list, H5P_DEFAULT);
    unsigned state = 1;
    for (hsize_t time = 0; time < FRAMES; time++) {
        for (int i = 0; i < SIDE * SIDE; i++) values[i] = (int)((state = state * 1103515245 + 12345) >> 26);
        transfer(film, (hsize_t[]){time, 0, 0}, frame, 1);
    }
    return H5Dclose(film) || H5Fclose(file);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *action = argv[1];
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, OWN_FILTER, 1, 1, "homemade", NULL, NULL, own_filter});
    if (!strncmp(action, "make", 4)) return make(argv[2], !strcmp(action, "make-with-own-filter"));
    int updates = !strcmp(action, "pixels-and-update"), is_writable = updates || !strcmp(action, "pixels-writable");
    hid_t file = H5Fopen(argv[2], is_writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t film = H5Dopen2(file, "film", H5P_DEFAULT);
    int by_frames = !strcmp(action, "frames");
    long sum = 0;
    for (hsize_t step = 0; step < (by_frames ? 2 * FRAMES : PIXELS); step++) {
        hsize_t frame[] = {step * 37 % FRAMES, 0, 0}, pixel[] = {0, step * 37 % SIDE, step * 59 % SIDE};
        hsize_t count[] = {by_frames ? 1 : FRAMES, by_frames ? SIDE : 1, by_frames ? SIDE : 1};
        transfer(film, by_frames ? frame : pixel, count, 0);
        for (hsize_t i = 0; i < count[0] * count[1] * count[2]; i++) sum += values[i];
    }
    if (updates) transfer(film, (hsize_t[]){0, 0, 0}, (hsize_t[]){1, 1, 1}, 1);
    hsize_t chunk[3] = {0};
    if (!strcmp(action, "pixels-and-chunk")) H5Pget_chunk(H5Dget_create_plist(film), 3, chunk);
    printf("%ld\n", sum + (long)chunk[0]);
    return H5Dclose(film) || H5Fclose(file);
}
