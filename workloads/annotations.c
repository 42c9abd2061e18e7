/* Imitates a curated archive: objects gain attributes long after they were made, carry notes of variable length,
 * and are sometimes withdrawn. Their headers grow continuation chunks or, in the latest format, dense storage. */
#include "workload.h"

enum { GROUPS = 40, ITEMS = SCALED(4000), VISITS = SCALED(24000), MOST_TAGS = 14, LONGEST_NOTE = 200 };

static const char *item(unsigned i) {
    static char name[48];
    snprintf(name, sizeof name, "shelf_%02u/item_%05u", i % GROUPS, i);
    return name;
}

static hid_t text_type(void) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    return type;
}

static void add_item(hid_t file, unsigned i, hid_t text, hid_t scalar) {
    char letters[LONGEST_NOTE + 1] = {0}, *note = letters;
    memset(letters, 'n', 1 + pick(LONGEST_NOTE));
    put(file, item(i), (int)i, 4);
    hid_t object = H5Oopen(file, item(i), DEF), attribute = H5Acreate2(object, "note", text, scalar, DEF, DEF);
    H5Awrite(attribute, text, &note);
    H5Aclose(attribute);
    H5Oclose(object);
}

static void make(const char *path, hid_t fapl) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), text = text_type(), scalar = H5Screate(H5S_SCALAR);
    char name[32];
    for (int g = 0; g < GROUPS; g++) {
        snprintf(name, sizeof name, "shelf_%02d", g);
        H5Gclose(H5Gcreate2(file, name, DEF, DEF, DEF));
    }
    for (unsigned i = 0; i < ITEMS; i++) add_item(file, i, text, scalar);
    H5Sclose(scalar);
    H5Tclose(text);
    H5Fclose(file);
}

static void add_tag(hid_t object, int number, hid_t scalar) {
    char name[32];
    snprintf(name, sizeof name, "tag_%02d", number);
    hid_t attribute = H5Acreate2(object, name, INT, scalar, DEF, DEF);
    H5Awrite(attribute, INT, &number);
    H5Aclose(attribute);
}

static size_t note_length(hid_t object, hid_t text) {
    char *note;
    hid_t attribute = H5Aopen(object, "note", DEF);
    H5Aread(attribute, text, &note);
    size_t length = strlen(note);
    H5free_memory(note);
    H5Aclose(attribute);
    return length;
}

static uint64_t run(const char *path, hid_t fapl) {
    make(path, fapl); /* every run starts from the same contents */
    hid_t file = H5Fopen(path, H5F_ACC_RDWR, fapl), text = text_type(), scalar = H5Screate(H5S_SCALAR);
    static int tags[ITEMS];
    uint64_t sum = 0;
    for (int visit = 0; visit < VISITS; visit++) {
        unsigned i = pick(ITEMS), action = pick(20);
        if (action == 0) {
            H5Ldelete(file, item(i), DEF);
            add_item(file, i, text, scalar);
            tags[i] = 0;
            continue;
        }
        hid_t object = H5Oopen(file, item(i), DEF);
        if (action < 9)
            for (int n = 0; n < 3 && tags[i] < MOST_TAGS; n++) add_tag(object, tags[i]++, scalar);
        else
            sum += note_length(object, text);
        H5Oclose(object);
    }
    H5Sclose(scalar);
    H5Tclose(text);
    H5Fclose(file);
    return sum;
}
