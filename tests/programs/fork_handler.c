/* With LIBRARY, a library whose constructor registers a fork handler before the preload's constructor runs. Without, a
 * program that forks while its other thread opens a file under the lock that the handler takes. */
#include <pthread.h>
#include <semaphore.h>

extern pthread_mutex_t own_lock;
extern sem_t forking;

#ifdef LIBRARY
pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
sem_t forking;

static void lock(void) { sem_post(&forking), pthread_mutex_lock(&own_lock); }
static void unlock(void) { pthread_mutex_unlock(&own_lock); }
__attribute__((constructor)) static void loaded(void) { sem_init(&forking, 0, 0), pthread_atfork(lock, unlock, unlock); }
#else
#include <hdf5.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t arrived;

/* The preload sleeps only to wait for a lock, and nothing here should make it wait. */
int nanosleep(const struct timespec *time, struct timespec *left) { (void)time, (void)left, _exit(9); }
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    return (void)clock, (void)flags, nanosleep(time, left);
}

static void *use(void *unused) {
    pthread_mutex_lock(&own_lock);
    sem_post(&arrived), sem_wait(&forking);
    H5Fclose(H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    pthread_mutex_unlock(&own_lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    int status = 1;
    alarm(30), sem_init(&arrived, 0, 0);
    pthread_create(&thread, NULL, use, NULL), sem_wait(&arrived);
    if (!fork()) _exit(0);
    wait(&status), pthread_join(thread, NULL);
    return status != 0;
}
#endif
