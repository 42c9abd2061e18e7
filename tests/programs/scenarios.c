/* Ways of opening, configuring and leaving HDF5 files: `scenarios NAME [COUNT]`, on data.h5 in the current folder. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEF H5P_DEFAULT
enum { GROUPS = 3000 };
static long count = 2000;

static herr_t fail(hid_t stack, void *unused) {
    (void)unused;
    H5Eprint2(stack, stderr);
    _Exit(9);
}

static const char *group_name(unsigned i) {
    static char name[32];
    snprintf(name, sizeof name, "group_%04u", i);
    return name;
}

static void visit(hid_t place) {
    static unsigned state = 1;
    for (long i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        H5Gclose(H5Gopen2(place, group_name((state >> 8) % GROUPS), DEF));
    }
}

static hid_t open_data(hid_t fapl) { return H5Fopen("data.h5", H5F_ACC_RDONLY, fapl); }

static hid_t visited(hid_t file) {
    visit(file);
    return file;
}

static H5AC_cache_config_t config_of(hid_t file) {
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Fget_mdc_config(file, &config);
    return config;
}

static hid_t list_with(void (*edit)(H5AC_cache_config_t *)) {
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    H5Pget_mdc_config(fapl, &config);
    edit(&config);
    H5Pset_mdc_config(fapl, &config);
    return fapl;
}

/* Prints what the real library says of the cache, and closes the file. */
static void report(hid_t file) {
    size_t limit, clean, held;
    int entries;
    double hit_rate;
    H5Fget_mdc_size(file, &limit, &clean, &held, &entries);
    H5Fget_mdc_hit_rate(file, &hit_rate);
    printf("{\"max_size\": %zu, \"cur_size\": %zu, \"entries\": %d, \"hit_rate\": %.17e}\n", limit, held, entries, hit_rate);
    H5Fclose(file);
}

static void make(void) {
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, DEF, DEF);
    for (int i = 0; i < GROUPS; i++) H5Gclose(H5Gcreate2(file, group_name(i), DEF, DEF, DEF));
    H5Fclose(file);
}

static void plain(void) { report(visited(open_data(DEF))); }

static void twice(void) {
    hid_t first = visited(open_data(DEF)), second = visited(H5Fopen("./data.h5", H5F_ACC_RDONLY, DEF));
    hid_t third = H5Freopen(first);
    H5Fclose(first);
    H5Fclose(visited(second));
    report(visited(third));
}

static void outlived(void) {
    hid_t file = open_data(DEF), root = H5Gopen2(file, "/", DEF);
    H5Fclose(file);
    file = H5Iget_file_id(visited(root));
    H5Gclose(root);
    report(file);
}

static void unclosed(void) { visit(open_data(DEF)); }

static void restarted(void) {
    unclosed();
    H5close();
    plain();
}

static void forked(void) {
    hid_t file = visited(open_data(DEF));
    if (!fork()) exit(0);
    wait(NULL);
    if (!fork()) {
        count = 10;
        report(visited(file));
        exit(0);
    }
    wait(NULL);
    report(visited(file));
}

static void small(H5AC_cache_config_t *config) { config->min_size = config->initial_size = config->max_size = 64 << 10; }

static void configured(void) {
    hid_t file = visited(open_data(list_with(small))), inherited = H5Fget_access_plist(file);
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(inherited, &config);
    config.min_size = 100000, config.initial_size = 200000, config.max_size = 300000, config.epoch_length = 777;
    H5Fset_mdc_config(file, &config);
    H5Freset_mdc_hit_rate_stats(visited(file));
    report(visited(file));
}

static void traced(H5AC_cache_config_t *config) {
    config->open_trace_file = 1;
    strcpy(config->trace_file_name, "cache.trace");
    config->min_size = config->initial_size = 100000;
    config->epoch_length = 5000;
    config->increment = 1.5, config->lower_hr_threshold = 0.96875, config->min_clean_fraction = 0.125;
}

static void own_trace(void) { report(visited(open_data(list_with(traced)))); }

static void linked(void) {
    hid_t file = H5Fcreate("links.h5", H5F_ACC_TRUNC, DEF, DEF);
    H5Lcreate_external("data.h5", "/", file, "far", DEF, DEF);
    H5Gclose(visited(H5Gopen2(file, "far", DEF)));
    report(file);
}

static void asynchronous(void) {
#if H5_VERSION_GE(1, 14, 0)
    H5Fclose_async(visited(H5Fopen_async("data.h5", H5F_ACC_RDONLY, DEF, H5ES_NONE)), H5ES_NONE);
#else
    plain();
#endif
}

/* Every call here fails; what it leaves behind must not depend on the recorder. */
static void failures(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t absent = H5Fopen("absent.h5", H5F_ACC_RDONLY, DEF);
    printf("%d %d %d\n", (int)absent, errno, (int)H5Eget_num(H5E_DEFAULT));
    printf("%d %d\n", H5Fclose(-1), (int)open_data(H5Pcreate(H5P_DATASET_XFER)));
    hid_t file = open_data(DEF);
    herr_t deleted = H5Ldelete(file, group_name(1), DEF);
    printf("%d %d\n", deleted, (int)H5Eget_num(H5E_DEFAULT));
    printf("next descriptor %d\n", open("/dev/null", O_RDONLY));
    report(visited(file));
}

static void killed(void) {
    unclosed();
    raise(SIGKILL);
}

static void waiting(void) {
    unclosed();
    puts("ready");
    fflush(stdout);
    sleep(60);
}

static void appending(void) {
    hid_t file = access("log.h5", F_OK) ? H5Fcreate("log.h5", H5F_ACC_EXCL, DEF, DEF) : H5Fopen("log.h5", H5F_ACC_RDWR, DEF);
    H5G_info_t info;
    H5Gget_info(file, &info);
    H5Gclose(H5Gcreate2(file, group_name((unsigned)info.nlinks), DEF, DEF, DEF));
    H5Fclose(file);
}

/* Thrashes in a small cache, and fails or prints otherwise in a larger one. */
static int finds_larger_cache(void) { return config_of(visited(open_data(list_with(small)))).max_size > 64 << 10; }
static void thrashing(void) { finds_larger_cache(); }
static void fragile(void) { exit(finds_larger_cache()); }
static void telling(void) { printf("%d\n", finds_larger_cache()); }

int main(int argc, char **argv) {
#define S(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {S(make),       S(plain),     S(twice),     S(outlived),     S(unclosed), S(restarted),
                     S(forked),     S(configured), S(own_trace), S(asynchronous), S(linked),   S(failures),
                     S(killed),     S(waiting),   S(appending), S(fragile),      S(telling), S(thrashing)};
    if (argc > 2) count = atol(argv[2]);
    H5Eset_auto2(H5E_DEFAULT, fail, NULL);
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name)) continue;
        scenarios[i].run();
        return 0;
    }
    return 2;
}
