#include "jobs/cbmbatch/task/supervisor.h"

#include "common/clock.h"
#include "jobs/cbmbatch/process.h"
#include "jobs/cbmbatch/record/attempt_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    /* Each check is work for the metadata server, so they become rarer as the task goes on. */
    FIRST_FENCE_CHECK_SECONDS = 2,
    LAST_FENCE_CHECK_SECONDS = 30,
    GRACE_SECONDS = 10 /* well within the 30 s that Slurm usually gives the whole job */
};

void supervisor_ignore_warnings(void)
{
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
}

void supervisor_begin(struct supervisor *supervisor)
{
    static const int requests_to_stop[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU};
    *supervisor = (struct supervisor){0};
    sigemptyset(&supervisor->signals);
    sigaddset(&supervisor->signals, SIGCHLD);
    /* Linux delivers a blocked signal although it is ignored. */
    supervisor_ignore_warnings();
    sigaddset(&supervisor->signals, SIGUSR1);
    sigaddset(&supervisor->signals, SIGUSR2);
    /* What nohup has set to be ignored stays so. */
    for (size_t i = 0; i < sizeof requests_to_stop / sizeof *requests_to_stop; i++) {
        struct sigaction action;
        if (sigaction(requests_to_stop[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&supervisor->signals, requests_to_stop[i]);
    }
    sigprocmask(SIG_BLOCK, &supervisor->signals, &supervisor->mask_before);
}

void supervisor_end(const struct supervisor *supervisor)
{
    sigprocmask(SIG_SETMASK, &supervisor->mask_before, NULL);
}

/* Not every cluster hides the GPUs that a job was not given, and --backend auto would take one. */
static bool hide_foreign_gpus(const void *unused)
{
    (void)unused;
    if (getenv("SLURM_JOB_ID") && !getenv("SLURM_JOB_GPUS") && !getenv("SLURM_STEP_GPUS") &&
        !getenv("SLURM_GPUS_ON_NODE") && !getenv("SLURM_SHARDS_ON_NODE"))
        return setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0;
    return true;
}

int supervisor_start(struct supervisor *supervisor, const struct words *command, int log,
                     struct error *error)
{
    const struct process_spec spec = {
        .words = (const char *const *)command->items,
        .dies_with_parent = true, /* an orphan's work could never be published */
        .prepare = hide_foreign_gpus,
    };
    supervisor->child = process_start(&spec, log, log, error);
    if (supervisor->child >= 0)
        return 0;
    error->kind = ERROR_MEMORY; /* or the limit of processes: the node is short of something */
    return -1;
}

static void await_signal(struct supervisor *supervisor, double seconds)
{
    struct timespec pause = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    int received = sigtimedwait(&supervisor->signals, NULL, &pause);
    if (received == SIGUSR1 || received == SIGUSR2)
        supervisor->warned = supervisor->resumes;
    else
        supervisor->stopped |= received > 0 && received != SIGCHLD;
}

int supervisor_await(struct supervisor *supervisor, const char *directory,
                     const struct attempt *attempt)
{
    const pid_t child = supervisor->child;
    const struct path work = attempt_work_folder(directory, attempt);
    double start = clock_seconds(), deadline = 0;
    bool is_told = false;
    int status = 0;
    for (pid_t ended; (ended = waitpid(child, &status, WNOHANG)) != child;) {
        if (ended < 0)
            return EX_OSERR;
        double pause =
            deadline > 0 ? 0 : fmin((clock_seconds() - start) / 2, LAST_FENCE_CHECK_SECONDS);
        await_signal(supervisor, fmax(pause, FIRST_FENCE_CHECK_SECONDS));
        if (deadline > 0 && clock_seconds() > deadline)
            kill(child, SIGKILL);
        if (deadline == 0 &&
            (supervisor->stopped || (access(work.text, F_OK) != 0 && errno == ENOENT)))
            deadline = clock_seconds() + GRACE_SECONDS;
        /* After a warning, the checkpoint may take all the time that is left. */
        if (!is_told && (deadline > 0 || supervisor->warned))
            is_told = kill(child, SIGTERM) == 0;
    }
    return process_exit_code(status);
}

bool supervisor_pause(struct supervisor *supervisor, double seconds)
{
    double deadline = clock_seconds() + seconds, left;
    while ((left = deadline - clock_seconds()) > 0 && !supervisor->stopped)
        await_signal(supervisor, left);
    return left <= 0;
}
