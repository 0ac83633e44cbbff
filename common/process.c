#include "common/process.h"

#include "common/clock.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SECONDS_TO_DIE = 2,
    SHORTEST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 50000
};

int process_exit_code(int status)
{
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static _Noreturn void become(const struct process_spec *spec, pid_t parent, int out, int err)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    /* The alarm outlasts the exec, so the limit holds even if the parent is killed meanwhile. */
    signal(SIGALRM, SIG_DFL);
    alarm(spec->seconds ? spec->seconds + SECONDS_TO_DIE : 0);
    if (spec->has_own_group)
        setpgid(0, 0);
    bool is_ready = dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0;
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing != STDIN_FILENO)
        is_ready =
            is_ready && nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && close(nothing) == 0;
    /* A change of user in `prepare` would clear the signal for the parent's death. */
    if (is_ready && (!spec->prepare || spec->prepare(spec->context)) &&
        (!spec->dies_with_parent || (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)))
        execvp(spec->words[0], (char *const *)spec->words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", spec->words[0], strerror(errno));
    _exit(EXIT_NOT_STARTED);
}

pid_t process_start(const struct process_spec *spec, int out, int err, struct error *error)
{
    /* If the caller's own parent left it ignored, the child's status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become(spec, parent, out, err);
    if (child < 0)
        return error_errno(error, errno == ENOMEM ? ERROR_MEMORY : ERROR_UNAVAILABLE,
                           "cannot run %s", spec->words[0]);
    if (spec->has_own_group)
        setpgid(child, child);
    return child;
}

/* Returns as waitpid does, with 0 after the time. It polls, since SIGCHLD may go to any thread. */
static pid_t wait_at_most(pid_t child, unsigned seconds, int *status)
{
    double deadline = clock_seconds() + seconds;
    for (unsigned pause = SHORTEST_PAUSE_US;; pause += pause < LONGEST_PAUSE_US ? pause / 16 : 0) {
        pid_t ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(child, status, seconds ? WNOHANG : 0));
        if (ended != 0 || clock_seconds() > deadline)
            return ended;
        usleep(pause);
    }
}

int process_wait(const struct process_spec *spec, pid_t child, struct process_output *output,
                 struct error *error)
{
    int status = SIGKILL; /* stays so for one that hangs in the kernel */
    pid_t ended = wait_at_most(child, spec->seconds, &status);
    if (ended < 0)
        return error_errno(error, ERROR_UNAVAILABLE, "cannot wait for %s", spec->words[0]);
    if (ended == 0) {
        kill(spec->has_own_group ? -child : child, SIGKILL);
        wait_at_most(child, SECONDS_TO_DIE, &status);
    }
    output->exit_code = process_exit_code(status);
    output->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    output->timed_out = ended == 0 || (spec->seconds && output->signal == SIGALRM);
    return 0;
}

static char *contents_of(int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (text && pread(descriptor, text, (size_t)size, 0) != size) {
        free(text);
        return NULL;
    }
    while (text && size > 0 && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text;
}

static int collect_in(const struct process_spec *spec, int out, int err,
                      struct process_output *output, struct error *error)
{
    pid_t child = process_start(spec, out, spec->merges_output ? out : err, error);
    if (child < 0 || process_wait(spec, child, output, error) < 0)
        return -1;
    if (!(output->out = contents_of(out)) || !(output->err = contents_of(err)))
        return error_errno(error, ERROR_MEMORY, "cannot read the output of %s", spec->words[0]);
    return 0;
}

int process_collect(const struct process_spec *spec, struct process_output *output,
                    struct error *error)
{
    *output = (struct process_output){0};
    /* Unlike pipes, these never make the program or its descendants wait. */
    int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
    int status = out < 0 || err < 0
                     ? error_errno(error, ERROR_UNAVAILABLE, "cannot run %s", spec->words[0])
                     : collect_in(spec, out, err, output, error);
    if (out >= 0)
        close(out);
    if (err >= 0)
        close(err);
    return status;
}

void process_output_free(struct process_output *output)
{
    free(output->out);
    free(output->err);
    *output = (struct process_output){0};
}
