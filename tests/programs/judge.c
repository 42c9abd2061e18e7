/* Counts the real cache's accesses, misses and writes, with no help from proftune, when preloaded into a program.
 * It stands in front of internal functions, which the libraries under test happen to call through the PLT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int H5AC_get_entry_status(const void *file, uint64_t address, unsigned *status);
void *H5AC_protect(void *file, const void *type, uint64_t address, void *data, unsigned flags);
int H5F_block_write(void *file, int type, uint64_t address, size_t size, const void *image);
int H5FD_read(void *driver, int type, uint64_t address, size_t size, void *buffer);
int H5FD_write(void *driver, int type, uint64_t address, size_t size, const void *buffer);

enum { RAW_DATA = 3 };
static unsigned long long accesses, misses, writes, raw_reads, raw_writes;

void *H5AC_protect(void *file, const void *type, uint64_t address, void *data, unsigned flags) {
    static void *(*real)(void *, const void *, uint64_t, void *, unsigned);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "H5AC_protect");
    unsigned status = 0;
    H5AC_get_entry_status(file, address, &status);
    accesses++;
    misses += !(status & 1);
    return real(file, type, address, data, flags);
}

int H5F_block_write(void *file, int type, uint64_t address, size_t size, const void *image) {
    static int (*real)(void *, int, uint64_t, size_t, const void *);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "H5F_block_write");
    writes += type != RAW_DATA;
    return real(file, type, address, size, image);
}

int H5FD_read(void *driver, int type, uint64_t address, size_t size, void *buffer) {
    static int (*real)(void *, int, uint64_t, size_t, void *);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "H5FD_read");
    raw_reads += type == RAW_DATA;
    return real(driver, type, address, size, buffer);
}

int H5FD_write(void *driver, int type, uint64_t address, size_t size, const void *buffer) {
    static int (*real)(void *, int, uint64_t, size_t, const void *);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "H5FD_write");
    raw_writes += type == RAW_DATA;
    return real(driver, type, address, size, buffer);
}

__attribute__((destructor)) static void report(void) {
    const char *path = getenv("JUDGE_REPORT");
    FILE *out = accesses && path ? fopen(path, "w") : NULL;
    if (!out) return;
    fprintf(out, "[%llu, %llu, %llu, %llu, %llu]\n", accesses, misses, writes, raw_reads, raw_writes);
    fclose(out);
}
