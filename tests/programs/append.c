// Usage: append FILE. Adds a line to the file.
#include <stdio.h>

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "a") : NULL;
    return !file || fputs("once\n", file) < 0 || fclose(file);
}
