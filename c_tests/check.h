// Shared by the tests, each of which is compiled as C11 and as C++17, and run as: TEST WORKLOAD RECORDING PROFILE
#define _POSIX_C_SOURCE 200809L
#include <proftune.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                                         \
    do {                                                                                                         \
        if (!(condition)) {                                                                                      \
            fprintf(stderr, "%s:%d: %s (last error: %s)\n", __FILE__, __LINE__, #condition, proftune_last_error()); \
            exit(1);                                                                                             \
        }                                                                                                        \
    } while (0)

#define OK(call) CHECK((call) == PROFTUNE_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(proftune_last_error(), words))

#define DEFAULT_OPTIONS(type, name) \
    type name;                      \
    memset(&name, 0, sizeof name);  \
    name.size = sizeof name

// Checks text that the library gave, and frees it.
static inline void check_text(char *text, const char *words) {
    CHECK(strstr(text, words));
    proftune_string_free(text);
}
