/* Loads and unloads builds of plugin.c: `plugin_host (local | global | together | busy_loader | forks) PLUGIN...`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(9)))

static sem_t arrived, go_on;
static atomic_int stalls, is_done;
static _Thread_local int lingers;
static int64_t (*create)(const char *), file;
static int (*finish)(int64_t), (*touch)(int64_t);

/* The plugin's constructor calls this, with the loader's lock held. */
void while_loading(void) {
    if (stalls) sem_post(&arrived), sem_wait(&go_on);
}

static void *load(const char *path, int scope) {
    void *plugin = dlopen(path, RTLD_NOW | scope);
    CHECK(plugin);
    *(void **)&create = dlsym(plugin, "plugin_create");
    *(void **)&finish = dlsym(plugin, "plugin_close");
    *(void **)&touch = dlsym(plugin, "plugin_touch");
    return plugin;
}

static void await_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void use_and_unload(const char *path, int scope) {
    void *plugin = load(path, scope);
    CHECK(finish(create("plugin.h5")) >= 0 && !dlclose(plugin));
    puts("closed");
}

/* Each plugin's file stays open while the later plugins are loaded and used. */
static void together(char **paths) {
    if (!*paths) return;
    char name[32];
    static int count;
    snprintf(name, sizeof name, "%d.h5", count++);
    load(*paths, RTLD_GLOBAL);
    int (*own_finish)(int64_t) = finish, (*own_touch)(int64_t) = touch;
    int64_t own = create(name);
    together(paths + 1);
    CHECK(own_touch(own) && own_finish(own) >= 0);
}

static void *load_locally(void *path) { return load(path, RTLD_LOCAL); }
static void change_files(int number) { (void)number, CHECK(!mkdir("folder", 0700) && !rmdir("folder")); }

/* The first call of each of these functions comes while another thread is inside dlopen. */
static void busy_loader(char *path) {
    pthread_t thread;
    stalls = 1;
    pthread_create(&thread, NULL, load_locally, path);
    sem_wait(&arrived);
    signal(SIGUSR1, change_files), raise(SIGUSR1);
    pid_t child = vfork();
    if (!child) execl("/bin/sh", "sh", "-c", "test $0$1$2$3$4$5 = abcdef", "a", "b", "c", "d", "e", "f", NULL), _exit(1);
    await_success(child), sem_post(&go_on), pthread_join(thread, NULL);
    CHECK(finish(create("plugin.h5")) >= 0);
}

typedef int Visit(struct dl_phdr_info *, size_t, void *);
static int stop(struct dl_phdr_info *info, size_t size, void *data) { return (void)info, (void)size, (void)data, 1; }
static int linger(struct dl_phdr_info *info, size_t size, void *data) { return usleep(2000), stop(info, size, data); }

/* Makes each walk over the loaded objects hold the loader's lock long enough for a fork to fall into it. */
int dl_iterate_phdr(Visit *visit, void *data) {
    static int (*real)(Visit *, void *);
    if (!real) *(void **)&real = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    if (lingers) real(linger, NULL);
    return real(visit, data);
}

static void *keep_touching(void *unused) {
    lingers = 1;
    file = create("plugin.h5");
    for (int i = 0; i < 20; i++) CHECK(touch(file));
    is_done = 1;
    return unused;
}

/* Each child asks the loader something, as throwing an exception does, while its parent's other thread is in a hook. */
static void forks(const char *path) {
    pthread_t thread;
    load(path, RTLD_LOCAL);
    pthread_create(&thread, NULL, keep_touching, NULL);
    while (!is_done) {
        pid_t child = fork();
        if (!child) alarm(5), dl_iterate_phdr(stop, NULL), _exit(0);
        await_success(child);
    }
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    /* A hang ends as a failure. */
    alarm(30);
    sem_init(&arrived, 0, 0), sem_init(&go_on, 0, 0);
    if (!strcmp(argv[1], "together")) return together(argv + 2), 0;
    for (int i = 2; i < argc; i++) {
        if (!strcmp(argv[1], "busy_loader")) busy_loader(argv[i]);
        else if (!strcmp(argv[1], "forks")) forks(argv[i]);
        else use_and_unload(argv[i], strcmp(argv[1], "global") ? RTLD_LOCAL : RTLD_GLOBAL);
    }
    return 0;
}
