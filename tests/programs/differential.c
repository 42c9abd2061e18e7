/* Usage: differential SEED | differential dump
 * Makes random datasets in data.h5, and reads, writes, resizes and reopens them at random. It prints each call's status
 * and a digest of its whole buffer, so a run under the accelerator must print what a plain one does. */
#include <hdf5.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
enum { MOST_RANK = 5, DATASETS = 6, STEPS = 40, MARGIN = 64, PLUGIN = 305, MOST_POINTS = 200 };

static uint64_t state;

static hsize_t below(hsize_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

static uint64_t digest(const unsigned char *bytes, size_t length) {
    uint64_t hash = 0, word;
    for (size_t at = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = ((hash ^ word) * 0x9e3779b97f4a7c15u) ^ (hash >> 29);
    }
    return hash;
}

/* It declines some chunks, which sets their masks. */
static size_t running_sums(unsigned flags, size_t count, const unsigned values[], size_t length, size_t *room, void **data) {
    unsigned char *bytes = *data;
    (void)count, (void)values, (void)room;
    if (flags & H5Z_FLAG_REVERSE)
        for (size_t at = length - 1; at > 0; at--) bytes[at] -= bytes[at - 1];
    else if (bytes[0] % 4 == 1)
        return 0;
    else
        for (size_t at = 1; at < length; at++) bytes[at] += bytes[at - 1];
    return length;
}

static hid_t compound(int is_packed) {
    hid_t type = H5Tcreate(H5T_COMPOUND, is_packed ? 11 : 16);
    H5Tinsert(type, "count", 0, is_packed ? H5T_STD_I16BE : H5T_NATIVE_SHORT);
    H5Tinsert(type, "flag", 2, H5T_NATIVE_UCHAR);
    H5Tinsert(type, "value", is_packed ? 3 : 8, H5T_NATIVE_LLONG);
    return type;
}

static hid_t random_type(void) {
    hid_t types[] = {H5T_STD_U8LE, H5T_STD_I16BE, H5T_STD_I32LE, H5T_STD_U32BE, H5T_IEEE_F32LE, H5T_IEEE_F64BE};
    return below(6) ? H5Tcopy(types[below(COUNT(types))]) : compound(1);
}

/* Gives whether the outermost filter would notice damage. */
static int add_filters(hid_t list) {
    const char *pipelines[] = {"d", "sd", "sd", "fsd", "sdf", "df", "s", "ds", "f", "p", "pd", "spd", "sdd", ""};
    const char *filters = pipelines[below(COUNT(pipelines))], *last = "";
    for (; *filters; last = filters++) {
        if (*filters == 'd') H5Pset_deflate(list, (unsigned)(below(4) ? 1 : below(10)));
        if (*filters == 's') H5Pset_shuffle(list);
        if (*filters == 'f') H5Pset_fletcher32(list);
        if (*filters == 'p') H5Pset_filter(list, PLUGIN, H5Z_FLAG_OPTIONAL, 0, NULL);
    }
    return *last == 'd' || *last == 'f';
}

struct dataset {
    char name[16];
    hid_t id, type;
    int rank, notices_damage, has_plain_edges;
    hsize_t lengths[MOST_RANK], chunk[MOST_RANK];
    size_t chunk_bytes;
};

static hid_t file, access_list;

static hid_t random_cache(void) {
    size_t sizes[] = {0, 40 << 10, 1 << 20, 16 << 20};
    hid_t list = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(list, below(4) ? 521 : 3, sizes[below(COUNT(sizes))], 0.75);
    return list;
}

static void create(struct dataset *set, int is_latest) {
    hsize_t most[MOST_RANK], chunks = 1;
    hid_t list = H5Pcreate(H5P_DATASET_CREATE), cache = random_cache();
    set->type = random_type();
    set->rank = 1 + (int)below(MOST_RANK);
    set->chunk_bytes = H5Tget_size(set->type);
    for (int axis = 0; axis < set->rank; axis++) set->chunk[axis] = 1;
    for (size_t wanted = below(5) ? 9000 + below(20000) : 100 + below(3000); set->chunk_bytes < wanted;) {
        hsize_t *length = &set->chunk[below(set->rank)], longer = *length + 1 + *length / 4;
        set->chunk_bytes = set->chunk_bytes / *length * longer;
        *length = longer;
    }
    for (int axis = 0; axis < set->rank; axis++) {
        hsize_t count = chunks > 12 ? 1 : 1 + below(set->rank < 3 ? 24 / set->rank / set->rank : 3);
        chunks *= count + 1;
        set->lengths[axis] = count * set->chunk[axis] + (below(2) ? 0 : below(set->chunk[axis]));
        most[axis] = below(2) ? H5S_UNLIMITED : set->lengths[axis] + set->chunk[axis];
    }
    H5Pset_chunk(list, set->rank, set->chunk);
    set->notices_damage = add_filters(list);
    if (!below(3)) H5Pset_fill_value(list, set->type, "a fill value");
    if (!below(5)) H5Pset_alloc_time(list, H5D_ALLOC_TIME_EARLY);
    set->has_plain_edges = is_latest && !below(4);
    if (set->has_plain_edges) H5Pset_chunk_opts(list, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
    hid_t space = H5Screate_simple(set->rank, set->lengths, most);
    set->id = H5Dcreate2(file, set->name, set->type, space, H5P_DEFAULT, list, cache);
    printf("%s: rank %d, chunks of %zu, made %d\n", set->name, set->rank, set->chunk_bytes, set->id > 0);
    H5Sclose(space), H5Pclose(list), H5Pclose(cache);
}

static void select_points(hid_t space, hsize_t count) {
    hsize_t lengths[MOST_RANK], points[MOST_POINTS * MOST_RANK];
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    for (hsize_t at = 0; at < count * rank; at++) points[at] = below(lengths[at % rank]);
    H5Sselect_elements(space, H5S_SELECT_SET, count, points);
}

/* Gives the lengths of the block, unless it has gaps. */
static void select_box(const struct dataset *set, hid_t space, H5S_seloper_t how, int has_gaps, hsize_t *block) {
    hsize_t start[MOST_RANK], stride[MOST_RANK], count[MOST_RANK];
    for (int axis = 0; axis < set->rank; axis++) {
        start[axis] = below(2) ? 0 : below(set->lengths[axis]);
        if (below(2)) start[axis] -= start[axis] % set->chunk[axis];
        hsize_t room = set->lengths[axis] - start[axis];
        block[axis] = has_gaps ? 1 + below(room < 9 ? room : 9) : below(2) ? room : 1 + below(room);
        stride[axis] = block[axis] + below(2 * set->chunk[axis]);
        count[axis] = has_gaps ? 1 + (room - block[axis]) / stride[axis] : 1;
    }
    H5Sselect_hyperslab(space, how, start, stride, count, block);
}

/* `block` is the shape of the selection in the file, or NULL. */
static hid_t memory_space(int rank, const hsize_t *block, hsize_t elements) {
    hsize_t lengths[MOST_RANK], start[MOST_RANK], stride = 1 + below(2);
    if (block && below(4)) {
        for (int axis = 0; axis < rank; axis++) lengths[axis] = block[axis] + (start[axis] = below(3) / 2);
        hid_t space = H5Screate_simple(rank, lengths, NULL);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, block, NULL);
        return space;
    }
    lengths[0] = elements * stride + (start[0] = 1 + below(5));
    hid_t space = H5Screate_simple(1, lengths, NULL);
    if (elements == 0) H5Sselect_none(space);
    /* HDF5 1.10 overruns its own memory if points stand for a selection of another rank. */
    else if (elements <= MOST_POINTS && rank == 1 && below(2)) select_points(space, elements);
    else H5Sselect_hyperslab(space, H5S_SELECT_SET, start, &stride, &elements, NULL);
    return space;
}

static void transfer(const struct dataset *set, hid_t space, const hsize_t *block, int is_write) {
    int is_compound = H5Tget_class(set->type) == H5T_COMPOUND, is_converted = !below(4);
    hid_t type = !is_converted ? H5Tcopy(set->type) : is_compound ? compound(0) : H5Tcopy(below(2) ? H5T_NATIVE_INT : H5T_STD_I64BE);
    hid_t whole = H5Dget_space(set->id), list = H5Pcreate(H5P_DATASET_XFER);
    hid_t memory = below(5) ? memory_space(set->rank, block, H5Sget_select_npoints(space ? space : whole)) : H5S_ALL;
    size_t length = H5Sget_simple_extent_npoints(memory ? memory : whole) * H5Tget_size(type) + 2 * MARGIN;
    unsigned char *buffer = malloc(length);
    memset(buffer, (int)below(60), length);
    for (size_t at = 0; is_write && at < length; at += 1 + below(24)) buffer[at] = (unsigned char)below(60);
    if (!below(12)) H5Pset_edc_check(list, set->notices_damage ? H5Z_ENABLE_EDC : H5Z_DISABLE_EDC);
    /* Earlier releases of HDF5 crash on a transform of several chunks. */
    if (!below(6) && H5_VERSION_GE(1, 10, 8) && H5Tequal(type, H5T_NATIVE_INT) > 0) H5Pset_data_transform(list, "x/2");
    herr_t status = is_write ? H5Dwrite(set->id, type, memory, space, list, buffer + MARGIN)
                             : H5Dread(set->id, type, memory, space, list, buffer + MARGIN);
    int errors = (int)H5Eget_num(H5E_DEFAULT);
    printf("%s %d, %d errors: %016llx\n", is_write ? "write" : "read", status, errors, (unsigned long long)digest(buffer, length));
    free(buffer);
    if (memory) H5Sclose(memory);
    H5Sclose(whole), H5Tclose(type), H5Pclose(list);
}

static void random_transfer(const struct dataset *set, int is_write) {
    hid_t space = H5Dget_space(set->id);
    hsize_t block[MOST_RANK], kind = below(12);
    if (kind < 6) select_box(set, space, H5S_SELECT_SET, kind >= 4, block);
    if (kind == 5) select_box(set, space, below(2) ? H5S_SELECT_OR : H5S_SELECT_XOR, 0, block);
    if (kind == 6) select_points(space, 1 + below(MOST_POINTS));
    if (kind == 7 && !below(4)) H5Sselect_none(space);
    transfer(set, kind >= 9 ? H5S_ALL : space, kind < 4 ? block : kind >= 8 ? set->lengths : NULL, is_write);
    H5Sclose(space);
}

/* One row of chunks a call, with a write into the way of any reading ahead now and then. */
static void walk(const struct dataset *set, int is_write) {
    hsize_t start[MOST_RANK] = {0}, block[MOST_RANK], axis = below(set->rank);
    hid_t space = H5Dget_space(set->id);
    memcpy(block, below(2) ? set->lengths : set->chunk, sizeof block);
    for (int other = 0; other < set->rank; other++)
        if (block[other] > set->lengths[other]) block[other] = set->lengths[other];
    for (; start[axis] < set->lengths[axis]; start[axis] += set->chunk[axis]) {
        hsize_t left = set->lengths[axis] - start[axis];
        block[axis] = left < set->chunk[axis] ? left : set->chunk[axis];
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, block, NULL);
        transfer(set, space, block, is_write);
        if (!below(10)) random_transfer(set, 1);
    }
    H5Sclose(space);
}

/* With every filter masked, or else as damage. */
static void write_stored(const struct dataset *set, int is_damage) {
    hsize_t start[MOST_RANK];
    unsigned char *bytes = malloc(set->chunk_bytes);
    memset(bytes, 1 + (int)below(60), set->chunk_bytes);
    for (int axis = 0; axis < set->rank; axis++) start[axis] = below(set->lengths[axis]) / set->chunk[axis] * set->chunk[axis];
    printf("stored %d\n", H5Dwrite_chunk(set->id, H5P_DEFAULT, is_damage ? 0 : 7, start, set->chunk_bytes, bytes));
    free(bytes);
}

static void resize(struct dataset *set) {
    hsize_t most[MOST_RANK], axis = below(set->rank);
    hid_t space = H5Dget_space(set->id);
    H5Sget_simple_extent_dims(space, set->lengths, most);
    hsize_t length = 1 + set->lengths[axis] / 2 + below(set->lengths[axis] / 2 + set->chunk[axis]);
    set->lengths[axis] = length < most[axis] ? length : most[axis];
    printf("resize %d\n", H5Dset_extent(set->id, set->lengths));
    H5Sclose(space);
}

static void reopen(struct dataset *set, int with_file) {
    hid_t cache = random_cache();
    printf("close %d\n", H5Dclose(set->id));
    if (with_file) H5Fclose(file), file = H5Fopen("data.h5", H5F_ACC_RDWR, access_list);
    set->id = H5Dopen2(file, set->name, cache);
    H5Pclose(cache);
}

static void exercise(struct dataset *set) {
    for (int step = 0; step < STEPS; step++) {
        hsize_t choice = below(20);
        if (choice < 12) random_transfer(set, choice < 4 || step == 0);
        else if (choice < 15) walk(set, choice == 12);
        else if (choice == 15) resize(set);
        else if (choice < 18) reopen(set, choice == 17);
        else if (choice == 18) printf("flush %d\n", H5Fflush(file, H5F_SCOPE_LOCAL));
        /* HDF5 itself keeps an old mask for a chunk that it has met since the dataset was opened. */
        else if (!set->has_plain_edges) reopen(set, 0), write_stored(set, 0), reopen(set, 0);
    }
    if (set->notices_damage && !set->has_plain_edges && !below(2)) {
        reopen(set, 0), write_stored(set, 1), reopen(set, 0);
        for (int step = 0; step < 4; step++) random_transfer(set, 0);
    }
}

static herr_t dump(hid_t group, const char *name, const H5L_info_t *link, void *data) {
    hid_t set = H5Dopen2(group, name, H5P_DEFAULT), type = H5Dget_type(set), space = H5Dget_space(set);
    size_t length = H5Sget_simple_extent_npoints(space) * H5Tget_size(type) + MARGIN;
    unsigned char *buffer = calloc(length, 1);
    herr_t status = H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
    printf("%s %d: %016llx\n", name, status, (unsigned long long)digest(buffer, length));
    (void)link, (void)data, free(buffer), H5Sclose(space), H5Tclose(type);
    return H5Dclose(set);
}

int main(int count, char **words) {
    const H5Z_class2_t plugin = {H5Z_CLASS_T_VERS, PLUGIN, 1, 1, "running sums", NULL, NULL, running_sums};
    if (count != 2 || H5Zregister(&plugin) < 0) return 2;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (!strcmp(words[1], "dump"))
        return H5Literate(H5Fopen("data.h5", H5F_ACC_RDONLY, H5P_DEFAULT), H5_INDEX_NAME, H5_ITER_INC, NULL, dump, NULL) < 0;
    state = strtoull(words[1], NULL, 10);
    int is_latest = (int)(state % 2);
    access_list = H5Pcreate(H5P_FILE_ACCESS);
    if (is_latest) H5Pset_libver_bounds(access_list, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    if (state % 7 == 6) H5Pset_fapl_core(access_list, 1 << 20, 1);
    file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access_list);
    for (int number = 0; number < DATASETS; number++) {
        struct dataset set = {0};
        snprintf(set.name, sizeof set.name, "set%d", number);
        create(&set, is_latest);
        if (set.id > 0) exercise(&set), H5Dclose(set.id);
        H5Tclose(set.type);
    }
    return H5Fclose(file) < 0;
}
