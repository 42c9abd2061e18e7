// Preloaded, this spoils the third large write of a process, as BAD_DISK says: "flip" a bit, be "full", or "hang".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ssize_t pwrite64(int descriptor, const void *buffer, size_t size, off64_t offset) {
    static int large_writes;
    ssize_t (*real)(int, const void *, size_t, off64_t);
    *(void **)&real = dlsym(RTLD_NEXT, "pwrite64");
    const char *fault = size >= 1000 && ++large_writes == 3 ? getenv("BAD_DISK") : "";
    if (!strcmp(fault, "full")) return errno = ENOSPC, -1;
    if (!strcmp(fault, "hang")) close(creat("hanging", 0600)), pause();
    ssize_t written = real(descriptor, buffer, size, offset);
    if (!strcmp(fault, "flip")) real(descriptor, &(char){((const char *)buffer)[500] ^ 1}, 1, offset + 500);
    return written;
}

ssize_t pwrite(int descriptor, const void *buffer, size_t size, off_t offset) { return pwrite64(descriptor, buffer, size, offset); }
