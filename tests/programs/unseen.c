/* Is linked statically, so no preloaded object sees it. It adds a line to one file and removes another. */
#include <stdio.h>

int main(int argc, char **argv) {
    FILE *file = argc == 3 ? fopen(argv[1], "a") : NULL;
    return !file || fputs("unseen\n", file) < 0 || fclose(file) || remove(argv[2]);
}
