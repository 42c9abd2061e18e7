/* Threads, forks, signals and cancellation at the worst moments for the preload: `hazards NAME`, with a thread-safe HDF5.
 * The preload grows its spool with posix_fallocate while it holds its lock, so standing in for that finds the moment. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <string.h>
#include <unistd.h>

#define DEF H5P_DEFAULT
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(9)))
/* READS is enough to fill several windows of the spool. */
enum { THREADS = 4, ROUNDS = 25, GROUPS = 50, CHUNKS = 8, CHUNK = 16, READS = 30000 };

static void (*_Atomic under_lock)(void);
static sem_t arrived, go_on;
static hid_t file, set;

int posix_fallocate(int descriptor, off_t offset, off_t length) {
    void (*act)(void) = atomic_exchange(&under_lock, NULL);
    if (act) act();
    return ftruncate(descriptor, offset + length) ? errno : 0;
}

static void visit(hid_t place, int times) {
    for (int i = 0; i < times; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i * 7 % GROUPS);
        CHECK(H5Gclose(H5Gopen2(place, name, DEF)) >= 0);
    }
}

/* After the first, these hit the chunk cache, so only the preload's own records follow, outside HDF5's lock. */
static void read_values(hid_t from, int times) {
    for (int i = 0; i < times; i++) {
        int values[CHUNKS * CHUNK];
        CHECK(H5Dread(from, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, DEF, values) >= 0 && values[100] == 100);
    }
}

static void make(const char *path) {
    hid_t made = H5Fcreate(path, H5F_ACC_TRUNC, DEF, DEF), list = H5Pcreate(H5P_DATASET_CREATE);
    for (int i = 0; i < GROUPS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        H5Gclose(H5Gcreate2(made, name, DEF, DEF, DEF));
    }
    int values[CHUNKS * CHUNK];
    for (int i = 0; i < CHUNKS * CHUNK; i++) values[i] = i;
    H5Pset_chunk(list, 1, (hsize_t[]){CHUNK});
    hid_t space = H5Screate_simple(1, (hsize_t[]){CHUNKS * CHUNK}, NULL);
    hid_t written = H5Dcreate2(made, "values", H5T_NATIVE_INT, space, DEF, list, DEF);
    CHECK(H5Dwrite(written, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, DEF, values) >= 0);
    CHECK(H5Dclose(written) >= 0 && H5Fclose(made) >= 0);
}

static void use(const char *path) {
    hid_t opened = H5Fopen(path, H5F_ACC_RDONLY, DEF), values = H5Dopen2(opened, "values", DEF);
    visit(opened, 100);
    read_values(values, 2);
    CHECK(H5Dclose(values) >= 0 && H5Fclose(opened) >= 0);
}

static void open_data(void) {
    file = H5Fopen("data.h5", H5F_ACC_RDONLY, DEF);
    set = H5Dopen2(file, "values", DEF);
    read_values(set, 1);
}

static pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run, argument));
    return thread;
}

static void await_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *share_files(void *own) {
    make(own);
    for (int round = 0; round < ROUNDS; round++) use(own), use("data.h5");
    return NULL;
}

static void threads(void) {
    char names[THREADS][8] = {"a.h5", "b.h5", "c.h5", "d.h5"};
    pthread_t all[THREADS];
    open_data();
    for (int i = 0; i < THREADS; i++) all[i] = start(share_files, names[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(all[i], NULL);
}

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static void lock_for_fork(void) { sem_post(&go_on), pthread_mutex_lock(&own_lock); }
static void unlock(void) { pthread_mutex_unlock(&own_lock); }

static void *use_under_own_lock(void *unused) {
    pthread_mutex_lock(&own_lock);
    sem_post(&arrived), sem_wait(&go_on);
    visit(file, 10);
    unlock();
    return unused;
}

/* As a careful program does, it lets its other thread finish with HDF5 before it forks. */
static void fork_with_own_lock(void) {
    pthread_atfork(lock_for_fork, unlock, unlock);
    open_data();
    pthread_t thread = start(use_under_own_lock, NULL);
    sem_wait(&arrived);
    pid_t child = fork();
    if (!child) visit(file, 10), exit(0);
    await_success(child), pthread_join(thread, NULL);
}

static void stall(void) { sem_post(&arrived), sem_wait(&go_on); }

static void *read_many(void *unused) {
    read_values(set, READS);
    return unused;
}

static void fork_under_lock(void) {
    make("child.h5");
    open_data();
    under_lock = stall;
    pthread_t thread = start(read_many, NULL);
    sem_wait(&arrived);
    pid_t child = fork();
    if (!child) alarm(5), use("child.h5"), visit(file, 10), exit(0);
    await_success(child), sem_post(&go_on), pthread_join(thread, NULL);
}

static void interrupt(void) { raise(SIGUSR1); }
static void exit_with_7(int number) { (void)number, exit(7); }
static void use_hdf5(int number) { (void)number, use("data.h5"), puts("handled"); }

static void exit_in_transfer(void) {
    open_data(), signal(SIGUSR1, exit_with_7), under_lock = interrupt;
    read_values(set, READS);
}

/* HDF5's own exit handler does not survive an interrupted call, so it is left out. */
static void exit_in_trace(void) {
    H5dont_atexit(), open_data(), signal(SIGUSR1, exit_with_7), under_lock = interrupt;
    visit(file, READS);
}

static void hdf5_in_handler(void) {
    open_data(), signal(SIGUSR1, use_hdf5), under_lock = interrupt;
    read_values(set, READS);
}

/* A thread-safe HDF5 has no cancellation point, so the request must wait for the program's own. */
static void *read_while_cancelled(void *unused) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    open_data();
    pthread_cancel(pthread_self()), pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    read_values(set, READS);
    CHECK(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
    file = 0;
    char byte;
    CHECK(pread(0, &byte, 1, 0) < -1);
    return unused;
}

static void *open_pipe(void *unused) {
    CHECK(open("pipe", O_RDONLY) < -1);
    return unused;
}

/* Both threads are unwound through a hook. */
static void cancelled(void) {
    void *result;
    pthread_join(start(read_while_cancelled, NULL), &result);
    CHECK(result == PTHREAD_CANCELED && file == 0);
    unlink("pipe"), mkfifo("pipe", 0600);
    pthread_t thread = start(open_pipe, NULL);
    pthread_cancel(thread), pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED);
    use("data.h5");
}

static herr_t read_member(hid_t group, const char *name, const H5L_info_t *info, void *unused) {
    (void)info, (void)unused;
    if (strcmp(name, "values")) return 0;
    hid_t values = H5Dopen2(group, name, DEF);
    read_values(values, 3);
    return H5Dclose(values);
}

/* The program's own calls count even inside another, and errno is as HDF5 left it. */
static void nested(void) {
    file = H5Fopen("data.h5", H5F_ACC_RDONLY, DEF);
    CHECK(H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, read_member, NULL) >= 0);
    set = H5Dopen2(file, "values", DEF);
    errno = EDOM;
    read_values(set, READS);
    CHECK(errno == EDOM);
}

static herr_t wait_in_callback(hid_t group, const char *name, const H5L_info_t *info, void *unused) {
    return (void)group, (void)name, (void)info, (void)unused, stall(), 1;
}

static void *iterate(void *unused) {
    H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, wait_in_callback, NULL);
    return unused;
}

static pthread_t worker;
static void hold_hdf5(void) { open_data(), worker = start(iterate, NULL), sem_wait(&arrived); }
static void join_worker(void) { sem_post(&go_on), pthread_join(worker, NULL); }

static void exit_unhandled(void) { H5dont_atexit(), open_data(); }
static void exit_while_held(void) { H5dont_atexit(), hold_hdf5(); }

/* The program's handler runs before HDF5's, and lets the other thread leave the library. */
static void exit_and_join(void) { H5open(), atexit(join_worker), hold_hdf5(); }

static void *idle(void *unused) { return stall(), unused; }
static void exit_beside_thread(void) { open_data(), start(idle, NULL); }

static void exit_in_child(void) {
    H5dont_atexit(), hold_hdf5();
    pid_t child = fork();
    if (!child) alarm(5), exit(0);
    await_success(child);
}

static void make_data(void) { make("data.h5"); }

int main(int argc, char **argv) {
#define S(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } hazards[] = {S(make_data),     S(threads),         S(fork_with_own_lock), S(fork_under_lock), S(exit_in_transfer),
                   S(exit_in_trace), S(hdf5_in_handler), S(cancelled),          S(nested),          S(exit_unhandled),
                   S(exit_while_held), S(exit_and_join), S(exit_beside_thread), S(exit_in_child)};
    /* A hang ends as a failure. */
    alarm(30);
    sem_init(&arrived, 0, 0), sem_init(&go_on, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof hazards / sizeof *hazards; i++) {
        if (strcmp(argv[1], hazards[i].name)) continue;
        hazards[i].run();
        return 0;
    }
    return 2;
}
