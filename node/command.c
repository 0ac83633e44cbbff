#include "node/command.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    QUOTED_BYTES = 400,
    SECONDS_TO_DIE = 2,
    EXIT_NOT_STARTED = 127
};

static bool become_user(uid_t uid, gid_t gid)
{
    if (geteuid() != 0)
        return geteuid() == uid || (errno = EPERM, false);
    const struct passwd *user = getpwuid(uid);
    return (user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) == 0 &&
           setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0;
}

static _Noreturn void become(const struct site_command *command, int output)
{
    char *environment[] = {
        (char *)"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", NULL, NULL};
    const char *slurm_conf = getenv("SLURM_CONF");
    if (slurm_conf && asprintf(&environment[1], "SLURM_CONF=%s", slurm_conf) < 0)
        environment[1] = NULL;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setpgid(0, 0);

    int first_unused = STDERR_FILENO + 1;
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    if (command->locks) {
        dup2(*command->locks, first_unused);
        fcntl(first_unused++, F_SETFD, 0);
    }
    closefrom(first_unused);
    if (chdir("/") == 0 && (!command->as_user || become_user(command->uid, command->gid))) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execve(command->words[0], (char *const *)command->words, environment);
    }
    dprintf(STDERR_FILENO, "cannot start it: %s", strerror(errno));
    _exit(EXIT_NOT_STARTED);
}

/* SIGCHLD must be blocked. Returns whether the child has ended. */
static bool await(pid_t child, const sigset_t *child_signal, int seconds, int *status)
{
    for (double deadline = clock_seconds() + seconds; waitpid(child, status, WNOHANG) != child;) {
        if (clock_seconds() > deadline)
            return false;
        sigtimedwait(child_signal, NULL, &(struct timespec){.tv_nsec = 100000000});
    }
    return true;
}

static int describe_failure(const struct site_command *command, bool ended, int status, int output,
                            struct error *error)
{
    char tail[QUOTED_BYTES + 1];
    off_t size = lseek(output, 0, SEEK_END);
    ssize_t length =
        pread(output, tail, QUOTED_BYTES, size > QUOTED_BYTES ? size - QUOTED_BYTES : 0);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    tail[length > 0 ? length : 0] = '\0';
    char end[64];
    if (!ended)
        snprintf(end, sizeof end, "did not end within %d s", command->seconds);
    else if (WIFEXITED(status))
        snprintf(end, sizeof end, "failed with exit code %d", WEXITSTATUS(status));
    else
        snprintf(end, sizeof end, "was killed by signal %d", WTERMSIG(status));
    return error_set(error, ERROR_UNAVAILABLE, "%s %s%s%s", command->words[0], end,
                     *tail ? ": " : "", tail);
}

int command_run(const struct site_command *command, struct error *error)
{
    /* Unlike a pipe, this never makes the program or its descendants wait. */
    int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return error_errno(error, ERROR_UNAVAILABLE, "cannot start %s", command->words[0]);
    sigset_t child_signal, before;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child_signal, &before);

    int status = 0, result = 0;
    pid_t child = fork();
    if (child == 0)
        become(command, output);
    if (child < 0) {
        result = error_errno(error, ERROR_UNAVAILABLE, "cannot start %s", command->words[0]);
    } else {
        setpgid(child, child);
        bool ended = await(child, &child_signal, command->seconds, &status);
        if (!ended) {
            kill(-child, SIGKILL);
            await(child, &child_signal, SECONDS_TO_DIE, &status);
        }
        if (!ended || status != 0)
            result = describe_failure(command, ended, status, output, error);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(output);
    return result;
}
