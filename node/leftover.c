#include "node/leftover.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whether a piece of the file, between two delimiters, is `wanted`, or starts with it. */
static bool has_piece(int folder, const char *name, int delimiter, const char *wanted, bool whole)
{
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file) {
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    char *piece = NULL;
    bool found = false;
    for (size_t size = 0; !found && getdelim(&piece, &size, delimiter, file) > 0;)
        found = strncmp(piece, wanted, strlen(wanted) + whole) == 0;
    free(piece);
    fclose(file);
    return found;
}

bool leftover_end(pid_t process, const struct job_note *job)
{
    char path[32], owner[32], cgroup[32], new_cgroup[32], variable[32];
    snprintf(path, sizeof path, "/proc/%d", (int)process);
    snprintf(owner, sizeof owner, "Uid:\t%u\t", (unsigned)job->uid);
    snprintf(cgroup, sizeof cgroup, "job_%" PRIu32 "/", job->job_id);
    snprintf(new_cgroup, sizeof new_cgroup, "%s/", job->sluid ? job->sluid : "");
    snprintf(variable, sizeof variable, "SLURM_JOB_ID=%" PRIu32, job->job_id);
    /* The folder stands for this very process, even if its id is used again. */
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    bool ended = has_piece(folder, "status", '\n', owner, false) &&
                 (has_piece(folder, "cgroup", '/', cgroup, true) ||
                  (job->sluid && has_piece(folder, "cgroup", '/', new_cgroup, true)) ||
                  has_piece(folder, "environ", '\0', variable, true)) &&
                 syscall(SYS_pidfd_send_signal, folder, SIGKILL, NULL, 0) == 0;
    close(folder);
    return ended;
}

bool running_inside_job(void)
{
    return has_piece(AT_FDCWD, "/proc/self/cgroup", '/', "step_extern", false);
}
