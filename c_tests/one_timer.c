// A program with one timer, and with functions of its own that have the names of zstd's.
#include <proftune_timers.h>

unsigned ZSTD_versionNumber(void) { return 7; }
unsigned ZSTD_isError(size_t code) { return (unsigned)code; }

int main(void) {
    PROFTUNE_TIME("solve");
    return ZSTD_versionNumber() != 7 || ZSTD_isError(0);
}
