// Programs with several files, or with what the model does not cover. Usage: files SCENARIO
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEF H5P_DEFAULT
#define IS(name) !strcmp(argv[1], name)

static hid_t good(hid_t id) {
    if (id < 0) exit(1);
    return id;
}

static void visit(hid_t place, int count, int passes, int creates) {
    for (int step = 0; step < count * passes; step++) {
        char name[32];
        snprintf(name, sizeof name, "%u", passes > 1 ? step * 2654435761u % (unsigned)count : (unsigned)step);
        H5Gclose(good(creates ? H5Gcreate2(place, name, DEF, DEF, DEF) : H5Gopen2(place, name, DEF)));
        if (creates == 2) good(H5Fflush(place, H5F_SCOPE_LOCAL));
    }
}

static void make(const char *path, int count, hid_t list) {
    hid_t file = good(H5Fcreate(path, H5F_ACC_TRUNC, DEF, list));
    visit(file, count, 1, 1);
    H5Lcreate_external("index.h5", "/", file, "link", DEF, DEF);
    H5Fclose(file);
}

// The groups are narrow, so that a small cache would serve ten times as many.
static void visit_shard(int number, int creates) {
    char name[32];
    snprintf(name, sizeof name, "shard_%d.h5", number);
    if (creates) make(name, 80, DEF);
    hid_t file = good(H5Fopen(name, creates ? H5F_ACC_RDWR : H5F_ACC_RDONLY, DEF));
    for (int i = 0; i < 80; i++) {
        snprintf(name, sizeof name, "%d", i);
        hid_t group = good(H5Gopen2(file, name, DEF));
        visit(group, 100, 1, creates), H5Gclose(group);
    }
}

static herr_t reopen(hid_t place, const char *name, const H5L_info_t *link, void *unused) {
    (void)name, (void)unused;
    return link->type == H5L_TYPE_HARD ? H5Gclose(good(H5Gopen2(place, "0", DEF))) : 0;
}

int main(int argc, char **argv) {
    hid_t list = H5Pcreate(H5P_FILE_ACCESS), file;
    char path[32];
    if (argc != 2) return 2;
    if (IS("make")) {
        make("index.h5", 8000, DEF);
        for (int i = 0; i < 6; i++) visit_shard(i, 1);
    } else if (IS("mixed")) {
        // One file is read over and over, and the others once each.
        visit(good(H5Fopen("index.h5", 0, DEF)), 8000, 12, 0);
        for (int i = 0; i < 6; i++) visit_shard(i, 0);
    } else if (IS("linked") || IS("linked_and_open")) {
        H5AC_cache_config_t config = {.version = 1};
        H5Pget_mdc_config(list, &config);
        config.initial_size = config.min_size = config.max_size = 65536;
        H5Pset_mdc_config(list, &config);
        if (IS("linked_and_open")) good(H5Fopen("index.h5", 0, DEF));
        visit(good(H5Gopen2(good(H5Fopen("shard_0.h5", 0, list)), "link", DEF)), 8000, 8, 0);
        good(H5Fopen("./index.h5", 0, DEF));
    } else if (IS("visiting")) {
        file = good(H5Fcreate("tree.h5", H5F_ACC_TRUNC, DEF, DEF));
        visit(file, 9000, 1, 1);
        hid_t group = good(H5Gopen2(file, "0", DEF));
        visit(group, 3, 1, 1), H5Gclose(group);
        good(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, reopen, NULL));
    } else if (IS("evicting")) {
        H5Pset_evict_on_close(list, 1);
        make("own.h5", 500, list);
    } else if (IS("flushing")) {
        visit(good(H5Fcreate("log.h5", H5F_ACC_TRUNC, DEF, DEF)), 4000, 1, 2);
    } else if (IS("flushing_objects")) {
        file = good(H5Fcreate("log.h5", H5F_ACC_TRUNC, DEF, DEF));
        visit(file, 9000, 1, 1);
        for (int i = 0; i < 9000; i += 7) {
            snprintf(path, sizeof path, "%d", i);
            hid_t group = H5Gopen2(file, path, DEF);
            visit(group, 3, 1, 1);
            good(H5Gflush(group)), H5Gclose(group);
        }
    } else if (IS("refreshing")) {
        make("polled.h5", 200, list);
        file = good(H5Fopen("polled.h5", 0, DEF));
        for (int i = 0; i < 200; i += 7) {
            snprintf(path, sizeof path, "%d", i);
            hid_t group = good(H5Gopen2(file, path, DEF));
            good(H5Grefresh(group)), H5Gclose(group);
            visit(file, 20, 1, 0);
        }
    } else if (IS("swmr")) {
        H5Pset_libver_bounds(list, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
        file = good(H5Fcreate("live.h5", H5F_ACC_TRUNC, DEF, list));
        visit(file, 200, 1, 1);
        good(H5Fstart_swmr_write(file));
        visit(file, 200, 2, 0);
    } else if (IS("image")) {
        H5Pset_libver_bounds(list, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
        H5Pset_mdc_image_config(list, &(H5AC_cache_image_config_t){1, 1, 0, -1});
        make("image.h5", 200, list);
    } else if (IS("read_image")) {
        visit(good(H5Fopen("image.h5", 0, DEF)), 200, 2, 0);
    }
    return 0;
}
