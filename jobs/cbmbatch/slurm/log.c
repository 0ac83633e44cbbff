#include "jobs/cbmbatch/slurm/log.h"

#include "jobs/cbmbatch/record/causes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK_START "cbmbatch: attempt "
#define MARK MARK_START "%lld.%lld in job "
#define SHARED_LOG "slurm.log"

enum {
    LARGEST_LOG = 16 << 20
};

/* What slurmstepd writes, with the job's own id between the two texts. The first match counts. */
static const struct {
    const char *before, *after, *also, *cause;
} remarks[] = {
    {"StepId=", ".batch", "oom-kill", CAUSE_OUT_OF_MEMORY},
    {"StepId=", ".batch", "oom_kill", CAUSE_OUT_OF_MEMORY},
    {"", "", "exceeded memory limit", CAUSE_OUT_OF_MEMORY},
    {"*** JOB ", " ON ", "DUE TO TIME LIMIT", CAUSE_TIME_LIMIT},
    {"*** JOB ", " ON ", "DUE TO PREEMPTION", CAUSE_PREEMPTED},
    {"*** JOB ", " ON ", "DUE TO NODE FAILURE", CAUSE_NODE_FAILURE},
    {"*** JOB ", " ON ", "DUE TO JOB REQUEUE", CAUSE_REQUEUED},
    {"*** JOB ", " ON ", " CANCELLED AT ", CAUSE_CANCELLED},
};

/* In a file pattern "%%" is a percent sign. But a backslash anywhere switches all replacing off,
 * so in such a folder the tasks have to share one log. Release 26.05 cannot name it at all. */
void slurm_add_output_option(struct words *command, const char *folder, const char *name)
{
    bool literal = strchr(folder, '\\');
    char escaped[2 * PATH_MAX], *out = escaped;
    for (const char *next = folder; *next; next++) {
        if (*next == (literal ? '\\' : '%'))
            *out++ = *next;
        *out++ = *next;
    }
    *out = '\0';
    if (!name)
        name = literal ? SHARED_LOG : "slurm-%A_%a.log";
    words_addf(command, "--output=%s/%s", escaped, name);
    words_add(command, "--open-mode=append");
}

struct path slurm_log_path(const char *directory, const struct attempt *attempt)
{
    return record_path(directory, "logs/slurm-%lld_%lld.log", (long long)attempt->job_id,
                       (long long)attempt->task_id);
}

void slurm_log_begin(const char *directory, const struct attempt *attempt)
{
    const char *job = getenv("SLURM_JOB_ID");
    dprintf(STDERR_FILENO, MARK "%s\n", (long long)attempt->position, (long long)attempt->number,
            job ? job : "?");
    struct path usual = slurm_log_path(directory, attempt), actual;
    struct stat file;
    if (access(usual.text, F_OK) != 0 && fstat(STDERR_FILENO, &file) == 0 &&
        S_ISREG(file.st_mode) && realpath("/proc/self/fd/2", actual.text) &&
        symlink(actual.text, usual.text) != 0)
        return; /* the log only adds to what the controller says */
}

static const char *cause_in_line(const char *line, long long job)
{
    for (size_t i = 0; i < sizeof remarks / sizeof *remarks; i++) {
        char about[64];
        snprintf(about, sizeof about, "%s%lld%s", remarks[i].before, job, remarks[i].after);
        if (strstr(line, about) && strstr(line, remarks[i].also))
            return remarks[i].cause;
    }
    return NULL;
}

const char *slurm_log_cause(const char *directory, const struct attempt *attempt)
{
    struct error ignored;
    size_t size;
    char mark[96];
    snprintf(mark, sizeof mark, MARK, (long long)attempt->position, (long long)attempt->number);
    char *text = file_read(slurm_log_path(directory, attempt).text, LARGEST_LOG, &size, &ignored);
    char *rest = text ? strstr(text, mark) : NULL;
    long long job = rest ? strtoll(rest + strlen(mark), &rest, 10) : 0;

    /* A requeued job goes on in the same file, with the archive's next attempt. */
    snprintf(mark, sizeof mark, MARK_START "%lld.", (long long)attempt->position);
    const char *cause = NULL;
    for (const char *line; (line = strsep(&rest, "\n")) && !strstr(line, mark);) {
        const char *found = cause_in_line(line, job);
        if (found && (!cause || strcmp(found, CAUSE_OUT_OF_MEMORY) == 0))
            cause = found;
    }
    free(text);
    return cause;
}
