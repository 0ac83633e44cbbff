#include "jobs/slurm.h"

#include "jobs/causes.h"
#include "jobs/process.h"
#include "jobs/sbatch_options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ASCII's separators end fields and records, since a comment or a path may hold line ends. A size
 * of 0 means that nothing is cut or padded. */
#define RECORD_END "\036"
#define SEPARATOR "\037"
#define NEXT ":0" SEPARATOR ","
#define QUEUE_FORMAT                                                                               \
    "ArrayJobID" NEXT "ArrayTaskID" NEXT "RestartCnt" NEXT "State" NEXT "NodeList" NEXT            \
    "Reason" NEXT "WorkDir" NEXT "Command" NEXT "Name" NEXT "Comment:0" RECORD_END

enum {
    QUEUE_FIELDS = 10,
    QUERY_SECONDS = 60,
    JOBS_PER_SCANCEL = 2000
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

/* A user's default filters, such as SQUEUE_PARTITION, would hide jobs that are alive. And a job
 * that is submitted from inside another must inherit neither its plugin options nor what describes
 * it and its resources. */
static const char *const unwanted_variables[] = {"SQUEUE_",
                                                 "SCANCEL_",
                                                 "SCONTROL_",
                                                 "SINFO_",
                                                 "_SLURM_SPANK_OPTION_cbm_",
                                                 "SLURM_SPANK_",
                                                 "SLURM_RESTART_COUNT=",
                                                 "SLURM_ARRAY_",
                                                 "SLURM_MEM_PER_",
                                                 "SLURM_CPUS_PER_TASK=",
                                                 "SLURM_TRES_PER_TASK=",
                                                 "SLURM_JOB_GPUS=",
                                                 "SLURM_STEP_GPUS=",
                                                 "SLURM_GPUS_ON_NODE=",
                                                 "SLURM_SHARDS_ON_NODE=",
                                                 "CBM_DATASET",
                                                 "CBM_PROGRAM=",
                                                 "CBM_BACKEND=",
                                                 "CBM_GPUS=",
                                                 "CBM_SHM_DIR=",
                                                 "CBM_INIT=",
                                                 "CBM_LICENSES=",
                                                 "CBM_NEIGHBOUR_LICENSES=",
                                                 NULL};

static int run(const struct words *command, unsigned seconds, struct process_output *output,
               struct error *error)
{
    if (process_run_without(unwanted_variables, command, seconds, output, error) < 0)
        return -1;
    if (output->exit_code == 0)
        return 0;
    return error_set(error, ERROR_UNAVAILABLE, "%s failed: %s", command->items[0],
                     *output->err ? output->err : output->out);
}

char *slurm_ask(struct words *command, struct error *error)
{
    struct process_output output;
    char *text = NULL;
    if (run(command, QUERY_SECONDS, &output, error) == 0) {
        text = output.out;
        output.out = NULL;
    }
    process_output_free(&output);
    words_free(command);
    return text;
}

int slurm_try(const struct words *command, struct error *error)
{
    struct process_output output;
    int status = run(command, QUERY_SECONDS, &output, error);
    process_output_free(&output);
    return status;
}

static bool parse_number(const char *text, int64_t *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end;
}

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
                                .directory = fields[6],
                                .command = fields[7],
                                .name = fields[8],
                                .comment = fields[9]};
    for (size_t i = 0; i < sizeof job_states / sizeof *job_states; i++) {
        if (strcmp(task->state, job_states[i].name) == 0) {
            task->phase = job_states[i].phase;
            task->cause = job_states[i].cause;
        }
    }
    if (!parse_number(fields[1], &task->task_id))
        task->task_id = UNKNOWN;
    return parse_number(fields[0], &task->job_id) && parse_number(fields[2], &task->restart_count);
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

static size_t count_parts(const char *text, char separator)
{
    size_t lines = *text != '\0';
    for (; (text = strchr(text, separator)); text++)
        lines++;
    return lines;
}

int slurm_queue_parse(struct slurm_queue *queue, char *text, struct error *error)
{
    size_t lines = count_parts(text, *RECORD_END) + 1;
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

int slurm_queue_read(struct slurm_queue *queue, int64_t uid, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "squeue", "--noheader", "--all", "--array", "--states=all");
    words_addf(&command, "--user=%lld", (long long)uid);
    words_add(&command, "--Format=" QUEUE_FORMAT);
    char *text = slurm_ask(&command, error);
    return text ? slurm_queue_parse(queue, text, error) : -1;
}

const struct slurm_task *slurm_queue_find(const struct slurm_queue *queue, int64_t job_id,
                                          int64_t task_id)
{
    const struct slurm_task key = {.job_id = job_id, .task_id = task_id};
    return queue->count ? bsearch(&key, queue->tasks, queue->count, sizeof key, compare_tasks)
                        : NULL;
}

bool slurm_queue_has_job(const struct slurm_queue *queue, int64_t job_id)
{
    const struct slurm_task key = {.job_id = job_id};
    return queue->count && bsearch(&key, queue->tasks, queue->count, sizeof key, compare_jobs);
}

void slurm_queue_free(struct slurm_queue *queue)
{
    free(queue->text);
    free(queue->tasks);
    *queue = (struct slurm_queue){0};
}

/* Gives the text after "key = ", or NULL. */
static const char *setting_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " =") : NULL;
}

static void lower_to(size_t *limit, const char *setting)
{
    size_t value = setting ? strtoul(setting, NULL, 10) : *limit;
    if (value < *limit)
        *limit = value;
}

static bool setting_has(const char *text, const char *key, const char *part)
{
    const char *value = setting_of(text, key);
    return value && memmem(value, strcspn(value, "\n"), part, strlen(part));
}

int slurm_cluster_read(struct slurm_cluster *cluster, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "show", "config");
    char *text = slurm_ask(&command, error);
    if (!text)
        return -1;
    const char *name = setting_of(text, "\nClusterName ");
    int status = name ? 0 : error_set(error, ERROR_UNAVAILABLE, "scontrol shows no ClusterName");
    label_set(cluster->name, name);
    cluster->name[strcspn(cluster->name, " \n")] = '\0';
    cluster->largest_array = cluster->most_jobs = SIZE_MAX;
    lower_to(&cluster->largest_array, setting_of(text, "\nMaxArraySize "));
    lower_to(&cluster->largest_array, setting_of(text, "max_array_tasks="));
    lower_to(&cluster->most_jobs, setting_of(text, "\nMaxJobCount "));
    const char *age = setting_of(text, "\nMinJobAge ");
    cluster->memory_seconds = age ? strtoul(age, NULL, 10) : 0;
    cluster->has_submit_plugin = setting_has(text, "\nJobSubmitPlugins ", "cbm");
    /* Since release 24.11 there can be several, with an index. */
    cluster->has_prolog =
        setting_has(text, "\nProlog ", "/") || setting_has(text, "\nProlog[", "/");
    cluster->has_epilog =
        setting_has(text, "\nEpilog ", "/") || setting_has(text, "\nEpilog[", "/");
    free(text);
    return status;
}

/* At the limit sbatch would try for minutes before it gives up. Jobs that have just ended count. */
size_t slurm_room(const struct slurm_cluster *cluster, size_t wanted)
{
    size_t reserve = cluster->most_jobs / 10 + 1;
    if (wanted < reserve)
        return wanted;
    struct words command = {0};
    WORDS_ADD(&command, "squeue", "--noheader", "--all", "--array", "--states=all", "--format=%t");
    struct error ignored;
    char *text = slurm_ask(&command, &ignored);
    size_t taken = reserve + (text ? count_parts(text, '\n') : 0);
    free(text);
    size_t room = cluster->most_jobs > taken ? cluster->most_jobs - taken : 0;
    return wanted < room ? wanted : room;
}

bool slurm_has_job_options(void)
{
    struct words command = {0};
    WORDS_ADD(&command, "sbatch", "--help");
    struct error ignored;
    char *text = slurm_ask(&command, &ignored);
    bool listed = text && strstr(text, "--cbm-dataset");
    free(text);
    return listed;
}

static bool is_listed(const char *name, const char *names)
{
    for (size_t length = strlen(name); names; names = strchr(names, ',')) {
        names += *names == ',';
        if (strncmp(names, name, length) == 0 && strchr(",", names[length]))
            return true;
    }
    return false;
}

static void raise_to(uint64_t *most, const char *text)
{
    uint64_t number = strtoull(text, NULL, 10);
    *most = number > *most ? number : *most;
}

static void take_node(struct slurm_partition *partition, char *line, const char *names,
                      bool only_with_gpus)
{
    enum {
        NAME,
        TIME,
        CPUS,
        MEMORY,
        STATE,
        NODE,
        GRES,
        FIELDS
    };
    char *fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return;
    char *star = strchr(fields[NAME], '*');
    if (star)
        *star = '\0';
    if (!(names ? is_listed(fields[NAME], names) : star != NULL) ||
        (only_with_gpus && !strstr(fields[GRES], "gpu")))
        return;
    uint64_t minutes = sbatch_parse_minutes(fields[TIME]);
    if (minutes > 0 && (partition->minutes == 0 || minutes < partition->minutes))
        partition->minutes = minutes;
    raise_to(&partition->cpus, fields[CPUS]);
    raise_to(&partition->megabytes, fields[MEMORY]);
    fields[STATE][strcspn(fields[STATE], "~#%+-")] = '\0'; /* a star, for no answer, stays */
    if (is_listed(fields[STATE], "idle,mix,alloc,comp,plnd"))
        words_add(&partition->nodes, fields[NODE]);
}

struct slurm_partition slurm_partition_read(const char *names, bool only_with_gpus)
{
    struct slurm_partition partition = {0};
    struct words command = {0};
    WORDS_ADD(&command, "sinfo", "--noheader", "--all", "--Node", "--format=%P %l %c %m %t %N %G");
    struct error ignored;
    char *text = slurm_ask(&command, &ignored), *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));)
        take_node(&partition, line, names, only_with_gpus);
    free(text);
    return partition;
}

enum slurm_refusal slurm_refusal_of(const struct error *error)
{
    /* Slurm names the limit on a line of its own, and then says the same for every limit. */
    const char *text = error->message;
    bool names_another = strstr(text, "error: QOS") || strstr(text, "error: Assoc");
    if (error->kind == ERROR_TOO_LARGE || strstr(text, "SubmitJob") ||
        (strstr(text, "job submit limit") && !names_another))
        return REFUSAL_LIMIT;
    static const char *const passing[] = {"Unable to contact", "timed out",    "temporarily",
                                          "Zero Bytes",        "standby mode", "Connection re",
                                          "database"};
    for (size_t i = 0; i < sizeof passing / sizeof *passing; i++)
        if (strstr(text, passing[i]))
            return REFUSAL_PASSING;
    return error->kind == ERROR_UNAVAILABLE ? REFUSAL_FINAL : REFUSAL_PASSING;
}

int slurm_reschedule(int64_t job_id, const struct words *after_jobs, int seconds,
                     struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "update");
    words_addf(&command, "JobId=%lld", (long long)job_id);
    words_addf(&command, "StartTime=now+%d", seconds);
    words_add_joined(&command,
                     after_jobs->count ? "Dependency=afterany:" : "Dependency=", after_jobs, ':');
    int status = slurm_try(&command, error);
    words_free(&command);
    return status;
}

int slurm_submit(const struct words *command, unsigned seconds, int64_t *job_id, char **remarks,
                 struct error *error)
{
    struct process_output output;
    *remarks = NULL;
    int status = run(command, seconds, &output, error);
    if (status == 0) {
        /* A site's wrapper may print lines of its own first. */
        char *line = strrchr(output.out, '\n');
        line = line ? line + 1 : output.out;
        line[strcspn(line, ";")] = '\0';
        if (!parse_number(line, job_id))
            status = error_set(error, ERROR_UNAVAILABLE, "sbatch gave no job id: %s", output.out);
        *remarks = output.err;
        output.err = NULL;
    }
    process_output_free(&output);
    return status;
}

int slurm_cancel_job(int64_t job_id, struct error *error)
{
    struct words job = {0};
    words_addf(&job, "%lld", (long long)job_id);
    int status = slurm_cancel(&job, error);
    words_free(&job);
    return status;
}

int slurm_cancel(const struct words *jobs, struct error *error)
{
    if (jobs->failed)
        return error_no_memory(error);
    for (size_t next = 0; next < jobs->count;) {
        struct words command = {0};
        WORDS_ADD(&command, "scancel", "--quiet");
        for (size_t i = 0; i < JOBS_PER_SCANCEL && next < jobs->count; i++)
            words_add(&command, jobs->items[next++]);
        char *text = slurm_ask(&command, error);
        if (!text)
            return -1;
        free(text);
    }
    return 0;
}
