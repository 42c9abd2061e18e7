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

static unsigned long long accesses, misses, writes;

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
    enum { RAW_DATA = 3 };
    static int (*real)(void *, int, uint64_t, size_t, const void *);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "H5F_block_write");
    writes += type != RAW_DATA;
    return real(file, type, address, size, image);
}

__attribute__((destructor)) static void report(void) {
    const char *path = getenv("JUDGE_REPORT");
    FILE *out = accesses && path ? fopen(path, "w") : NULL;
    if (!out) return;
    fprintf(out, "[%llu, %llu, %llu]\n", accesses, misses, writes);
    fclose(out);
}
