/* Usage: calls SCENARIO FILE [COUNT]. Each scenario makes calls whose counts and bytes are known in closed form. */
#include <hdf5.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEF H5P_DEFAULT
#define INT H5T_NATIVE_INT
#define SIZES(...) ((hsize_t[]){__VA_ARGS__})

enum { SIDE = 2048, CHUNK = 512, LENGTH = 1000 };
static int values[SIDE * CHUNK];
static const char *path;

static void need(long result) {
    if (result < 0) exit(1);
}

static hid_t chunked(int rank, const hsize_t *chunk, int is_compressed) {
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, rank, chunk);
    if (is_compressed) H5Pset_deflate(list, 1);
    return list;
}

static hid_t line_of(hsize_t length) { return H5Screate_simple(1, &length, SIZES(H5S_UNLIMITED)); }

static hid_t fixed_line_of(hsize_t length) { return H5Screate_simple(1, &length, NULL); }

/* Only the first column of the grid's chunks is written. */
static void make(void) {
    for (int place = 0; place < SIDE * CHUNK; place++) values[place] = rand() % 1000;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, DEF), space = H5Screate_simple(2, SIZES(SIDE, SIDE), NULL);
    hid_t grid = H5Dcreate2(file, "grid", INT, space, DEF, chunked(2, SIZES(CHUNK, CHUNK), 1), DEF);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(0, 0), NULL, SIZES(SIDE, CHUNK), NULL);
    need(H5Dwrite(grid, INT, H5Screate_simple(2, SIZES(SIDE, CHUNK), NULL), space, DEF, values));
    hid_t group = H5Gcreate2(file, "group", DEF, DEF, DEF), other = H5Fcreate("other.h5", H5F_ACC_TRUNC, DEF, DEF);
    hid_t lines[] = {
        H5Dcreate2(group, "plain", H5T_NATIVE_DOUBLE, fixed_line_of(LENGTH), DEF, DEF, DEF),
        H5Dcreate2(group, "raw", INT, line_of(LENGTH), DEF, chunked(1, SIZES(100), 0), DEF),
        H5Dcreate2(other, "far", INT, fixed_line_of(LENGTH), DEF, DEF, DEF),
    };
    for (int place = 0; place < 3; place++) need(H5Dwrite(lines[place], INT, H5S_ALL, H5S_ALL, DEF, values));
    need(H5Lcreate_external("other.h5", "/far", file, "link", DEF, DEF));
}

static void bands(void) {
    for (hsize_t column = 0; column < 16; column++) {
        hid_t file = H5Fopen(path, H5F_ACC_RDONLY, DEF), grid = H5Dopen2(file, "grid", DEF);
        hid_t space = H5Dget_space(grid), memory = H5Screate_simple(2, SIZES(SIDE, 1), NULL);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(0, column), NULL, SIZES(SIDE, 1), NULL);
        need(H5Dread(grid, INT, memory, space, DEF, values)); /* The planted line. */
        H5Sclose(memory), H5Sclose(space), H5Dclose(grid), H5Fclose(file);
    }
}

/* The cure of `bands`, on fewer rows. */
static void one_block(void) {
    hid_t grid = H5Dopen2(H5Fopen(path, H5F_ACC_RDONLY, DEF), "grid", DEF), space = H5Dget_space(grid);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(0, 0), NULL, SIZES(CHUNK, CHUNK), NULL);
    need(H5Dread(grid, INT, H5Screate_simple(2, SIZES(CHUNK, CHUNK), NULL), space, DEF, values));
}

static void reads(void) {
    char spelt_otherwise[200];
    snprintf(spelt_otherwise, sizeof spelt_otherwise, "./%s", path);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, DEF), again = H5Fopen(spelt_otherwise, H5F_ACC_RDONLY, DEF);
    hid_t plain = H5Dopen2(file, "/group/plain", DEF), same = H5Oopen(H5Gopen2(again, "group", DEF), "./plain", DEF);
    hid_t space = H5Dget_space(plain);
    need(H5Dread(plain, INT, H5S_ALL, H5S_ALL, DEF, values));
    H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(5), SIZES(10), SIZES(7), SIZES(3));
    need(H5Dread(same, INT, space, space, DEF, values));
    H5Sselect_hyperslab(space, H5S_SELECT_OR, SIZES(500), NULL, SIZES(9), NULL);
    need(H5Dread(same, INT, space, space, DEF, values));
    H5Sselect_elements(space, H5S_SELECT_SET, 2, SIZES(900, 3));
    need(H5Dread(plain, INT, space, space, DEF, values));
    H5E_BEGIN_TRY { H5Dread(plain, INT, fixed_line_of(1), space, DEF, values), H5Dopen2(file, "absent", DEF); }
    H5E_END_TRY;

    need(H5Dread(H5Dopen2(file, "link", DEF), INT, H5S_ALL, H5S_ALL, DEF, values));
    hid_t pair[] = {H5Dopen2(file, "group/raw", DEF), plain}, spaces[] = {space, H5S_ALL};
#if H5_VERSION_GE(1, 14, 0)
    need(H5Dread_multi(2, pair, (hid_t[]){INT, INT}, spaces, spaces, DEF, (void *[]){values, values + LENGTH}));
#else
    for (int place = 0; place < 2; place++) need(H5Dread(pair[place], INT, spaces[place], spaces[place], DEF, values));
#endif
}

/* The chunks of both compressed datasets are encoded only by the flush. */
static void writes(void) {
    hid_t file = H5Fcreate("written.h5", H5F_ACC_TRUNC, DEF, DEF), list = chunked(1, SIZES(LENGTH), 1);
    hid_t late = H5Dcreate_anon(file, INT, line_of(LENGTH), list, DEF);
    hid_t grown = H5Dcreate2(file, "grown", INT, line_of(LENGTH), DEF, list, DEF);
    need(H5Dwrite(late, INT, H5S_ALL, H5S_ALL, DEF, values));
    need(H5Olink(late, file, "late", DEF, DEF));
    need(H5Dset_extent(grown, SIZES(3 * LENGTH)));
    need(H5Dwrite(grown, INT, H5S_ALL, H5S_ALL, DEF, values));
    need(H5Fflush(file, H5F_SCOPE_GLOBAL));
}

static herr_t wait_a_while(hid_t group, const char *name, const H5L_info_t *info, void *visits) {
    (void)info;
    usleep(100000);
    ++*(int *)visits;
    return H5Oclose(H5Oopen(group, name, DEF));
}

static void callbacks(void) {
    int visits = 0;
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, DEF);
    need(H5Literate_by_name(file, "group", H5_INDEX_NAME, H5_ITER_INC, NULL, wait_a_while, &visits, DEF));
    need(visits - 2);
}

/* With `is_leaking`, each read leaves a dataspace open. */
static void single_values(long count, int is_leaking) {
    hid_t plain = H5Dopen2(H5Fopen(path, H5F_ACC_RDONLY, DEF), "group/plain", DEF), memory = fixed_line_of(1);
    for (long step = 0; step < count; step++) {
        hid_t space = H5Dget_space(plain); /* The leaking line. */
        H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(step * 7 % LENGTH), NULL, SIZES(1), NULL);
        need(H5Dread(plain, H5T_NATIVE_DOUBLE, memory, space, DEF, values));
        if (!is_leaking) H5Sclose(space);
    }
}

static void many_datasets(long count) {
    hid_t file = H5Fcreate("many.h5", H5F_ACC_TRUNC, DEF, DEF), space = fixed_line_of(2);
    for (long number = 0; number < count; number++) {
        char name[32];
        snprintf(name, sizeof name, "step_%ld", number);
        hid_t set = H5Dcreate2(file, name, INT, space, DEF, DEF, DEF);
        need(H5Dwrite(set, INT, H5S_ALL, H5S_ALL, DEF, values));
        H5Dclose(set);
    }
}

static void forked(void) {
    hid_t plain = H5Dopen2(H5Fopen(path, H5F_ACC_RDONLY, DEF), "group/plain", DEF);
    need(H5Dread(plain, INT, H5S_ALL, H5S_ALL, DEF, values));
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) _exit(H5Dread(plain, INT, H5S_ALL, H5S_ALL, DEF, values) < 0);
        need(wait(NULL));
    }
}

/* A virtual dataset keeps its extent, though its source grows, until someone asks for its space. */
static void growing_source(void) {
    hid_t file = H5Fcreate("virtual.h5", H5F_ACC_TRUNC, DEF, DEF), space = line_of(4), list = H5Pcreate(H5P_DATASET_CREATE);
    hid_t source = H5Dcreate2(file, "source", INT, space, DEF, chunked(1, SIZES(4), 0), DEF);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(0), NULL, SIZES(1), SIZES(H5S_UNLIMITED));
    H5Pset_virtual(list, space, ".", "source", space);
    hid_t view = H5Dcreate2(file, "view", INT, space, DEF, list, DEF);
    H5Sclose(H5Dget_space(view));
    need(H5Dset_extent(source, SIZES(8)));
    need(H5Dwrite(source, INT, H5S_ALL, H5S_ALL, DEF, (int[]){1, 2, 3, 4, 5, 6, 7, 8}));
    for (int turn = 0; turn < 2; turn++) need(H5Dread(view, INT, H5S_ALL, H5S_ALL, DEF, values));
    need(-values[4]);
}

/* With `is_edited`, one value of each chunk changes on the way. */
static void copied(int is_edited) {
    hid_t grid = H5Dopen2(H5Fopen(path, H5F_ACC_RDONLY, DEF), "grid", DEF), space = H5Dget_space(grid);
    hid_t file = H5Fcreate("copy.h5", H5F_ACC_TRUNC, DEF, DEF), memory = H5Screate_simple(2, SIZES(SIDE, CHUNK), NULL);
    hid_t copy = H5Dcreate2(file, "grid", INT, space, DEF, H5Dget_create_plist(grid), DEF);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, SIZES(0, 0), NULL, SIZES(SIDE, CHUNK), NULL);
    need(H5Dread(grid, INT, memory, space, DEF, values));
    for (int place = 3; is_edited && place < SIDE * CHUNK; place += CHUNK * CHUNK) values[place] = -1;
    need(H5Dwrite(copy, INT, memory, space, DEF, values));
}

static jmp_buf escape;

static herr_t jump_out(hid_t stack, void *data) { longjmp(escape, stack >= 0 || !data); }

__attribute__((noinline)) static void deeper(void) {
    volatile char room[1 << 16] = {0};
    single_values(10, room[0]);
}

/* An error handler leaves HDF5 without returning, and the next calls come from further down the stack. */
static void abandoned(void) {
    H5Eset_auto2(H5E_DEFAULT, jump_out, NULL);
    if (!setjmp(escape)) H5Dopen2(H5Fopen(path, H5F_ACC_RDONLY, DEF), "absent", DEF);
    deeper();
}

static void die(int signal_number) { raise(signal_number == SIGPROF ? SIGKILL : 0); }

/* It is killed after 0.2 s of CPU time, in the middle of one write of 1 GiB. */
static void killed(void) {
    hid_t file = H5Fcreate("killed.h5", H5F_ACC_TRUNC, DEF, DEF);
    hid_t set = H5Dcreate2(file, "zeros", INT, line_of(1 << 28), DEF, chunked(1, SIZES(1 << 18), 1), DEF);
    signal(SIGPROF, die);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
    H5Dwrite(set, INT, H5S_ALL, H5S_ALL, DEF, calloc(1 << 28, sizeof(int)));
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    long count = argc > 3 ? atol(argv[3]) : 0;
    path = argv[2];
#define IS(name) !strcmp(argv[1], name)
    if (IS("make")) make();
    else if (IS("bands")) bands();
    else if (IS("one_block")) one_block();
    else if (IS("reads")) reads();
    else if (IS("writes")) writes();
    else if (IS("callbacks")) callbacks();
    else if (IS("single_values") || IS("leak")) single_values(count, IS("leak"));
    else if (IS("many_datasets")) many_datasets(count);
    else if (IS("forked")) forked();
    else if (IS("growing_source")) growing_source();
    else if (IS("copied") || IS("edited")) copied(IS("edited"));
    else if (IS("abandoned")) abandoned();
    else if (IS("killed")) killed();
    else return 2;
    return 0;
}
