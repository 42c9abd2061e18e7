// Preloaded, this makes each read take longer.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

#ifndef MICROSECONDS
#define MICROSECONDS 200
#endif

ssize_t pread64(int descriptor, void *buffer, size_t size, off64_t offset) {
    static ssize_t (*real)(int, void *, size_t, off64_t);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "pread64");
    nanosleep(&(struct timespec){0, 1000 * MICROSECONDS}, NULL);
    return real(descriptor, buffer, size, offset);
}

ssize_t pread(int descriptor, void *buffer, size_t size, off_t offset) { return pread64(descriptor, buffer, size, offset); }
