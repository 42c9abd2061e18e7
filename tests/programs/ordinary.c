/* Usage: ordinary KERNEL PROGRAM [ARGS]. Runs a program without root's rights.
 * KERNEL is "full", "landlock" for one without namespaces, or "bare" for one without Landlock too. */
#define _GNU_SOURCE
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static int refuse(unsigned call, unsigned error) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    int failed = geteuid() == 0 && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY));
    failed |= strcmp(argv[1], "full") != 0 && refuse(SYS_unshare, EPERM);
    failed |= strcmp(argv[1], "bare") == 0 && refuse(SYS_landlock_create_ruleset, ENOSYS);
    if (!failed) execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 127;
}
