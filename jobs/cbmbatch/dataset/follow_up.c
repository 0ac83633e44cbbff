#include "jobs/cbmbatch/dataset/follow_up.h"

#include "common/text.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/strings.h"

#include <string.h>

const char *follow_up_name(enum follow_up_kind kind)
{
    return kind == FOLLOW_UP_ROUND ? "follow-up" : "after-ok";
}

bool follow_up_is(const struct slurm_task *job, const char *directory, enum follow_up_kind kind)
{
    if (job->task_id != UNKNOWN || job->phase == JOB_ENDED ||
        !text_ends_with(job->name, follow_up_name(kind)))
        return false;
    return text_after(job->command, record_path(directory, FOLLOW_UP_SCRIPT).text);
}

const struct slurm_task *follow_up_find(const struct slurm_queue *queue, const char *directory,
                                        enum follow_up_kind kind)
{
    const struct slurm_task *found = NULL;
    for (size_t i = 0; i < queue->count; i++) {
        const struct slurm_task *job = &queue->tasks[i];
        if (follow_up_is(job, directory, kind) && (!found || job->phase == JOB_WAITING))
            found = job;
    }
    return found;
}
