/* When preloaded, makes the real libhdf5 pass for the release whose three numbers RELEASE gives. */
int H5get_libversion(unsigned *major, unsigned *minor, unsigned *patch) {
    const unsigned numbers[] = {RELEASE};
    *major = numbers[0], *minor = numbers[1], *patch = numbers[2];
    return 0;
}
