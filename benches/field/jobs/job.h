/* The command line of every C job: `NAME make|run|cured`, in the folder that holds its data. An HDF5 error ends it. */
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void make(void);
static void run(bool cured);

static herr_t fail(hid_t stack, void *unused) {
    (void)unused;
    H5Eprint2(stack, stderr);
    _Exit(1);
}

int main(int argc, char **argv) {
    const char *form = argc == 2 ? argv[1] : "";
    if (strcmp(form, "make") && strcmp(form, "run") && strcmp(form, "cured")) {
        fprintf(stderr, "usage: %s make|run|cured\n", argv[0]);
        return 2;
    }
#ifdef H5_HAVE_PARALLEL
    MPI_Init(&argc, &argv);
#endif
    H5Eset_auto2(H5E_DEFAULT, fail, NULL);
    if (!strcmp(form, "make")) make();
    else run(!strcmp(form, "cured"));
#ifdef H5_HAVE_PARALLEL
    MPI_Finalize();
#endif
    return 0;
}
