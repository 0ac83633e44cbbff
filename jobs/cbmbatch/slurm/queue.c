#include "jobs/cbmbatch/slurm/queue.h"

#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/slurm/slurm.h"

#include <stdlib.h>
#include <string.h>

/* ASCII's separators end fields and records, since a comment or a path may hold line ends. A size
 * of 0 means that nothing is cut or padded. */
#define RECORD_END "\036"
#define SEPARATOR "\037"
#define NEXT ":0" SEPARATOR ","
#define QUEUE_FORMAT                                                                               \
    "ArrayJobID" NEXT "ArrayTaskID" NEXT "RestartCnt" NEXT "State" NEXT "NodeList" NEXT            \
    "Reason" NEXT "SubmitTime" NEXT "WorkDir" NEXT "Command" NEXT "Name" NEXT                      \
    "Comment:0" RECORD_END

#define TIME_VARIABLE "SLURM_TIME_FORMAT"

enum {
    QUEUE_FIELDS = 11
};

static const struct {
    const char *name;
    enum job_phase phase;
    const char *cause;
} job_states[] = {
    {"PENDING", JOB_WAITING, NULL},
    {"EXPEDITING", JOB_WAITING, NULL},
    {"REQUEUED", JOB_WAITING, NULL},
    {"REQUEUE_FED", JOB_WAITING, NULL},
    {"REQUEUE_HOLD", JOB_WAITING, NULL},
    {"RESV_DEL_HOLD", JOB_WAITING, NULL},
    {"SPECIAL_EXIT", JOB_WAITING, NULL},
    {"COMPLETED", JOB_ENDED, NULL},
    {"FAILED", JOB_ENDED, NULL},
    {"CANCELLED", JOB_ENDED, CAUSE_CANCELLED},
    {"TIMEOUT", JOB_ENDED, CAUSE_TIME_LIMIT},
    {"DEADLINE", JOB_ENDED, CAUSE_TIME_LIMIT},
    {"OUT_OF_MEMORY", JOB_ENDED, CAUSE_OUT_OF_MEMORY},
    {"NODE_FAIL", JOB_ENDED, CAUSE_NODE_FAILURE},
    {"BOOT_FAIL", JOB_ENDED, CAUSE_NODE_FAILURE},
    {"PREEMPTED", JOB_ENDED, CAUSE_PREEMPTED},
};

const char *slurm_state_cause(const char *state)
{
    for (size_t i = 0; i < sizeof job_states / sizeof *job_states; i++)
        if (strcmp(state, job_states[i].name) == 0)
            return job_states[i].phase == JOB_WAITING ? CAUSE_REQUEUED : job_states[i].cause;
    return NULL;
}

static bool parse_task(char *line, struct slurm_task *task)
{
    const char *fields[QUEUE_FIELDS];
    for (size_t i = 0; i < QUEUE_FIELDS; i++)
        if (!(fields[i] = strsep(&line, SEPARATOR)))
            return false;
    *task = (struct slurm_task){.phase = JOB_ACTIVE,
                                .state = fields[3],
                                .node = fields[4],
                                .reason = fields[5],
                                .directory = fields[7],
                                .command = fields[8],
                                .name = fields[9],
                                .comment = fields[10]};
    for (size_t i = 0; i < sizeof job_states / sizeof *job_states; i++) {
        if (strcmp(task->state, job_states[i].name) == 0) {
            task->phase = job_states[i].phase;
            task->cause = job_states[i].cause;
        }
    }
    int64_t seconds;
    task->submitted_at = slurm_parse_number(fields[6], &seconds) && seconds < INT64_MAX / 1000
                             ? 1000 * seconds
                             : UNKNOWN;
    if (!slurm_parse_number(fields[1], &task->task_id))
        task->task_id = UNKNOWN;
    return slurm_parse_number(fields[0], &task->job_id) &&
           slurm_parse_number(fields[2], &task->restart_count);
}

static int compare_jobs(const void *first, const void *second)
{
    const struct slurm_task *a = first, *b = second;
    return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

static int compare_tasks(const void *first, const void *second)
{
    const struct slurm_task *a = first, *b = second;
    if (a->job_id != b->job_id)
        return compare_jobs(a, b);
    return (a->task_id > b->task_id) - (a->task_id < b->task_id);
}

int slurm_queue_parse(struct slurm_queue *queue, char *text, struct error *error)
{
    size_t lines = slurm_count_parts(text, *RECORD_END) + 1;
    *queue = (struct slurm_queue){.text = text, .tasks = calloc(lines, sizeof *queue->tasks)};
    if (!queue->tasks)
        return error_no_memory(error);
    if (!*text)
        return 0;
    /* Another job may have separators in its texts, so a single odd record is no error. */
    for (char *record; (record = strsep(&text, RECORD_END));)
        queue->count += parse_task(record + strspn(record, "\n"), &queue->tasks[queue->count]);
    if (queue->count == 0)
        return error_set(error, ERROR_UNAVAILABLE, "squeue answers in an unknown format: %.200s",
                         queue->text);
    qsort(queue->tasks, queue->count, sizeof *queue->tasks, compare_tasks);
    return 0;
}

static int read_queue(struct slurm_queue *queue, const char *filter, int64_t id,
                      struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "squeue", "--noheader", "--all", "--array", "--states=all");
    words_addf(&command, "--%s=%lld", filter, (long long)id);
    words_add(&command, "--Format=" QUEUE_FORMAT);
    /* Times as numbers, for this call only: jobs inherit the environment. */
    const char *given = getenv(TIME_VARIABLE);
    char *before = given ? strdup(given) : NULL;
    setenv(TIME_VARIABLE, "%s", 1);
    char *text = slurm_ask(&command, error);
    if (before)
        setenv(TIME_VARIABLE, before, 1);
    else
        unsetenv(TIME_VARIABLE);
    free(before);
    return text ? slurm_queue_parse(queue, text, error) : -1;
}

int slurm_queue_read(struct slurm_queue *queue, int64_t uid, struct error *error)
{
    return read_queue(queue, "user", uid, error);
}

int slurm_queue_read_job(struct slurm_queue *queue, int64_t job_id, struct error *error)
{
    return read_queue(queue, "jobs", job_id, error);
}

const struct slurm_task *slurm_queue_find(const struct slurm_queue *queue, int64_t job_id,
                                          int64_t task_id)
{
    const struct slurm_task key = {.job_id = job_id, .task_id = task_id};
    return queue->count ? bsearch(&key, queue->tasks, queue->count, sizeof key, compare_tasks)
                        : NULL;
}

const struct slurm_task *slurm_queue_find_job(const struct slurm_queue *queue, int64_t job_id)
{
    const struct slurm_task key = {.job_id = job_id};
    return queue->count ? bsearch(&key, queue->tasks, queue->count, sizeof key, compare_jobs)
                        : NULL;
}

void slurm_queue_free(struct slurm_queue *queue)
{
    free(queue->text);
    free(queue->tasks);
    *queue = (struct slurm_queue){0};
}
