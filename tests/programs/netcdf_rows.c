// Writes a compressed variable with netCDF-C, and reads it back by rows. Usage: netcdf_rows FILE
#include <netcdf.h>
#include <stdio.h>

enum { ROWS = 40, COLUMNS = 8192 };
static int values[ROWS * COLUMNS];

int main(int argc, char **argv) {
    int file, dimensions[2], variable, failed = argc != 2;
    for (int i = 0; i < ROWS * COLUMNS; i++) values[i] = (int)(i * 2654435761u >> 28);
    failed |= nc_create(argv[1], NC_NETCDF4, &file) | nc_def_dim(file, "y", ROWS, &dimensions[0]);
    failed |= nc_def_dim(file, "x", COLUMNS, &dimensions[1]);
    failed |= nc_def_var(file, "field", NC_INT, 2, dimensions, &variable);
    failed |= nc_def_var_chunking(file, variable, NC_CHUNKED, (size_t[]){ROWS, 512});
    failed |= nc_def_var_deflate(file, variable, 0, 1, 1);
    failed |= nc_put_var_int(file, variable, values);
    failed |= nc_close(file);
    failed |= nc_open(argv[1], NC_NOWRITE, &file);
    failed |= nc_set_var_chunk_cache(file, variable, 200000, 101, 0.75f);
    for (size_t row = 0; row < ROWS; row++)
        failed |= nc_get_vara_int(file, variable, (size_t[]){row, 0}, (size_t[]){1, COLUMNS}, values);
    printf("%d\n", values[7]);
    return failed | nc_close(file);
}
