/* keeper PROGRAM [ARGUMENT...]: runs one daemon of the sandbox and owns all that it spawns.
 *
 * Slurm's step daemons and jobs detach from their parents. As a subreaper the keeper inherits them,
 * so it can end them without ever touching a stranger: it signals only its own children, whose ids
 * cannot be reused before it has collected them.
 *
 * It ends them all on SIGTERM, when the daemon has died, or when its working folder is removed.
 * Its exit code is the daemon's. The test runner keeps each suite in the same way. */
#include "common/clock.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

static const double SECONDS_FOR_A_CLEAN_EXIT = 10;

/* Calls `visit` for each entry of `path` whose name is a number. */
static void for_each_number(const char *path, void (*visit)(int number, DIR *folder))
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *end = NULL;
        long number = strtol(entry->d_name, &end, 10);
        if (!*end)
            visit((int)number, folder);
    }
    closedir(folder);
}

/* A daemon that kept the caller's pipes or locks would make the caller wait for it. */
static void close_if_inherited(int descriptor, DIR *folder)
{
    if (descriptor > STDERR_FILENO && descriptor != dirfd(folder))
        close(descriptor);
}

static void kill_if_child(int process, DIR *folder)
{
    (void)folder;
    siginfo_t state;
    if (waitid(P_PID, (id_t)process, &state, WEXITED | WNOHANG | WNOWAIT) == 0)
        kill(process, SIGKILL);
}

static pid_t start_daemon(char **command)
{
    pid_t process = fork();
    if (process != 0)
        return process;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(command[0], command);
    fprintf(stderr, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(EX_UNAVAILABLE);
}

struct daemon {
    pid_t process; /* 0 once it has ended */
    int status;
};

/* Returns whether any child is left. */
static bool collect_children(struct daemon *daemon)
{
    pid_t ended;
    int status;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
        if (ended == daemon->process)
            *daemon = (struct daemon){.status = status};
    return ended == 0;
}

static bool folder_is_removed(void)
{
    char path[PATH_MAX];
    return !getcwd(path, sizeof path) && errno == ENOENT;
}

static int keep(struct daemon daemon, const sigset_t *signals)
{
    const struct timespec second = {.tv_sec = 1}, moment = {.tv_nsec = 20000000};
    while (daemon.process && sigtimedwait(signals, NULL, &second) != SIGTERM &&
           !folder_is_removed())
        collect_children(&daemon);

    if (daemon.process) {
        kill(daemon.process, SIGTERM);
        kill(daemon.process, SIGCONT);
    }
    double deadline = clock_seconds() + SECONDS_FOR_A_CLEAN_EXIT;
    /* Each round orphans the next generation, which becomes ours in turn. */
    while (collect_children(&daemon)) {
        if (!daemon.process || clock_seconds() > deadline)
            for_each_number("/proc", kill_if_child);
        sigtimedwait(signals, NULL, &moment);
    }
    return WIFEXITED(daemon.status) ? WEXITSTATUS(daemon.status) : 128 + WTERMSIG(daemon.status);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        fputs("usage: keeper PROGRAM [ARGUMENT...]\nThis is a part of cbm-sandbox.\n", stderr);
        return EX_USAGE;
    }
    setsid();
    for_each_number("/proc/self/fd", close_if_inherited);
    /* A shell starts background commands with some signals ignored, which jobs would inherit. */
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    pid_t main_child = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ? start_daemon(argv + 1) : -1;
    if (main_child < 0) {
        fprintf(stderr, "cannot start %s: %s\n", argv[1], strerror(errno));
        return EX_OSERR;
    }
    return keep((struct daemon){.process = main_child}, &signals);
}
