// Usage: heat FILE. Solves the heat equation in a cube, and writes a snapshot of each step to one shared HDF5 file.
// Each rank owns a slab of the cube along z.
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 64, LINES = SIDE * SIDE, STEPS = 120 };

typedef struct {
    int rank, ranks, first_z, depth;
    float *now, *next;  // a line along z for each x and y, with a ghost cell at both ends
    float *snapshot;    // the same without the ghost cells
} Slab;

static void exchange_ghosts(Slab *slab) {
    int below = slab->rank > 0 ? slab->rank - 1 : MPI_PROC_NULL;
    int above = slab->rank + 1 < slab->ranks ? slab->rank + 1 : MPI_PROC_NULL;
    float *first = slab->now + 1, *last = slab->now + slab->depth;
    MPI_Datatype plane;
    MPI_Type_vector(LINES, 1, slab->depth + 2, MPI_FLOAT, &plane);
    MPI_Type_commit(&plane);
    MPI_Sendrecv(first, 1, plane, below, 0, last + 1, 1, plane, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, 1, plane, above, 0, first - 1, 1, plane, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&plane);
}

static void advance(Slab *slab) {
    int dy = slab->depth + 2, dx = SIDE * dy;
    float *now = slab->now, *next = slab->next;
    for (int i = 0; i < dx; i++) now[i] = 100;  // the face at x = 0 is kept hot
    exchange_ghosts(slab);
    for (int x = 1; x < SIDE - 1; x++)
        for (int y = 1; y < SIDE - 1; y++)
            for (int z = 1; z <= slab->depth; z++) {
                int i = x * dx + y * dy + z;
                next[i] = (now[i - dx] + now[i + dx] + now[i - dy] + now[i + dy] + now[i - 1] + now[i + 1]) / 6;
            }
    slab->now = next;
    slab->next = now;
}

static void write_snapshot(hid_t file, int step, const Slab *slab) {
    for (int line = 0; line < LINES; line++)
        memcpy(slab->snapshot + line * slab->depth, slab->now + line * (slab->depth + 2) + 1,
               slab->depth * sizeof(float));
    char name[32];
    snprintf(name, sizeof name, "step%03d", step);
    hsize_t cube[] = {SIDE, SIDE, SIDE}, start[] = {0, 0, slab->first_z}, part[] = {SIDE, SIDE, slab->depth};
    hid_t disk = H5Screate_simple(3, cube, NULL), memory = H5Screate_simple(3, part, NULL);
    hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_FLOAT, disk, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(disk, H5S_SELECT_SET, start, NULL, part, NULL);
    if (H5Dwrite(dataset, H5T_NATIVE_FLOAT, memory, disk, H5P_DEFAULT, slab->snapshot) < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    H5Dclose(dataset);
    H5Sclose(memory);
    H5Sclose(disk);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Slab slab;
    MPI_Comm_rank(MPI_COMM_WORLD, &slab.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &slab.ranks);
    if (argc != 2 || slab.ranks > SIDE) {
        fprintf(stderr, "usage: heat FILE, on at most %d ranks\n", SIDE);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    slab.first_z = SIDE * slab.rank / slab.ranks;
    slab.depth = SIDE * (slab.rank + 1) / slab.ranks - slab.first_z;
    slab.now = calloc(LINES * (slab.depth + 2), sizeof(float));
    slab.next = calloc(LINES * (slab.depth + 2), sizeof(float));
    slab.snapshot = calloc(LINES * slab.depth, sizeof(float));
    if (!slab.now || !slab.next || !slab.snapshot) MPI_Abort(MPI_COMM_WORLD, 1);

    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, fapl);
    if (file < 0) MPI_Abort(MPI_COMM_WORLD, 1);
    for (int step = 0; step < STEPS; step++) {
        advance(&slab);
        write_snapshot(file, step, &slab);
    }
    H5Fclose(file);
    H5Pclose(fapl);
    free(slab.now);
    free(slab.next);
    free(slab.snapshot);
    MPI_Finalize();
    return 0;
}
