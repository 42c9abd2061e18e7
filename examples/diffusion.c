// Heat diffusion on a square plate with insulated edges, by finite volumes. docs/guide-profiling.md makes it faster.
#include <stdio.h>
#include <stdlib.h>

enum { N = 500, STEPS = 300 };

static double *new_field(void) {
    double *field = calloc(N * N, sizeof *field);
    if (!field) {
        perror("calloc");
        exit(1);
    }
    return field;
}

// Hot material conducts better.
void conductivity(const double *t, double *k) {
    for (int c = 0; c < N * N; c++) k[c] = 0.1 + 0.001 * t[c];
}

// The heat that crosses each cell's west and south faces. None crosses the plate's edges.
void fluxes(const double *t, const double *k, double *west, double *south) {
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            int c = i * N + j;
            west[c] = j > 0 ? 0.5 * (k[c - 1] + k[c]) * (t[c - 1] - t[c]) : 0;
            south[c] = i > 0 ? 0.5 * (k[c - N] + k[c]) * (t[c - N] - t[c]) : 0;
        }
    }
}

void update(double *t, const double *west, const double *south) {
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            int c = i * N + j;
            double east = j + 1 < N ? west[c + 1] : 0, north = i + 1 < N ? south[c + N] : 0;
            t[c] += west[c] - east + south[c] - north;
        }
    }
}

int main(void) {
    double *t = new_field();
    for (int c = 0; c < N * N; c++) t[c] = abs(c / N - N / 2) < 10 && abs(c % N - N / 2) < 10 ? 100 : 20;

    for (int step = 0; step < STEPS; step++) {
        double *k = new_field(), *west = new_field(), *south = new_field();
        conductivity(t, k);
        fluxes(t, k, west, south);
        update(t, west, south);
        free(k);
        free(west);
        free(south);
    }

    printf("The centre is at %.6f degrees.\n", t[N / 2 * N + N / 2]);
    free(t);
    return 0;
}
