// Compresses and restores made-up text with zlib, at several levels. Usage: squeeze KIBIBYTES
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

int main(int argc, char **argv) {
    uLong size = argc > 1 ? 1024 * strtoul(argv[1], NULL, 10) : 0, room = compressBound(size), sum = 0;
    Bytef *text = malloc(size), *packed = malloc(room), *back = malloc(size);
    unsigned state = 1, word = 0;
    for (uLong at = 0; at < size; at++) {
        if (word < 8) word = ((state = state * 1664525u + 1013904223u) >> 21) * 2654435761u, text[at] = ' ';
        else text[at] = (Bytef)('a' + word % 23), word /= 23;
    }
    for (int level = 0; level <= 9; level += 3) {
        uLong packed_size = room, back_size = size;
        if (compress2(packed, &packed_size, text, size, level) != Z_OK) return 1;
        if (uncompress(back, &back_size, packed, packed_size) != Z_OK || memcmp(text, back, size) != 0) return 1;
        sum = crc32(sum, packed, (uInt)packed_size);
    }
    printf("%lx\n", sum);
    free(text), free(packed), free(back);
    return 0;
}
