/* Each rank overwrites its own restart file at every step. Rank 2 also saves the whole mesh each time, although it
 * never moves, so the others wait for its writes. The cure saves the mesh once. */
#include "job.h"

enum { PARTICLES = 32768, NODES = 1500000, MESH_RANK = 2, STEPS = 1500 };

static double particles[PARTICLES], mesh[NODES];

/* The job has no input. */
static void make(void) {}

static hid_t create_array(hid_t file, const char *name, hsize_t length) {
    hid_t space = H5Screate_simple(1, &length, NULL);
    hid_t array = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sclose(space);
    return array;
}

static void run(bool cured) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < NODES; i++) mesh[i] = i * 0.5;
    char path[32];
    snprintf(path, sizeof path, "out_%d.h5", rank);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t saved_particles = create_array(file, "particles", PARTICLES);
    hid_t saved_mesh = rank == MESH_RANK ? create_array(file, "mesh", NODES) : H5I_INVALID_HID;
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < PARTICLES; i++) particles[i] += mesh[i] + rank;
        H5Dwrite(saved_particles, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, particles);
        if (rank == MESH_RANK && (step == 0 || !cured))
            H5Dwrite(saved_mesh, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, mesh);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == MESH_RANK) H5Dclose(saved_mesh);
    H5Dclose(saved_particles);
    H5Fclose(file);
}
