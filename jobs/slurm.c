#include "jobs/slurm.h"

#include "jobs/causes.h"
#include "jobs/process.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The ASCII unit separator ends each field. A size of 0 means that nothing is cut or padded. */
#define SEPARATOR "\037"
#define NEXT ":0" SEPARATOR ","
#define QUEUE_FORMAT                                                                               \
    "ArrayJobID" NEXT "ArrayTaskID" NEXT "RestartCnt" NEXT "State" NEXT "NodeList" NEXT            \
    "Reason" NEXT "WorkDir" NEXT "Command:0"

enum {
    QUEUE_FIELDS = 8,
    QUERY_SECONDS = 60,
    SUBMIT_SECONDS = 150, /* sbatch retries for about two minutes while the queue is full */
    JOBS_PER_SCANCEL = 2000
};

static const struct {
    const char *name;
    enum job_phase phase;
    const char *cause;
} job_states[] = {
    {"PENDING", JOB_WAITING, NULL},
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

static const struct {
    const char *name, *variable;
    char letter;
    const char *instead;
} refused_options[] = {
    {"array", NULL, 'a', "cbmbatch sets the array; choose archives with --only PATTERN"},
    {"wait", "SBATCH_WAIT", 'W', "give --wait to cbmbatch itself, before the two dashes"},
    {"test-only", NULL, 0, "give --dry-run to cbmbatch itself, before the two dashes"},
    {"wrap", NULL, 0, "cbmbatch supplies the script"},
    {"quiet", NULL, 'Q', "it would hide the job's id"},
    {"clusters", "SBATCH_CLUSTERS", 'M', "leave it out, and run cbmbatch on that cluster"},
    {"cluster", "SLURM_CLUSTERS", 0, "leave it out, and run cbmbatch on that cluster"},
};

/* A user's default filters, such as SQUEUE_PARTITION, would hide jobs that are alive. And a job
 * that is submitted from inside another must not inherit its restart count. */
static void clean_environment(void)
{
    static const char *const prefixes[] = {"SQUEUE_", "SCANCEL_", "SINFO_", "SLURM_RESTART_COUNT"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        for (size_t k = 0; environ[k];) {
            char name[128];
            snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[k], "="), environ[k]);
            if (strncmp(name, prefixes[i], strlen(prefixes[i])) != 0 || !getenv(name) ||
                unsetenv(name) != 0)
                k++;
        }
    }
}

static int run(const struct words *command, unsigned seconds, struct process_output *output,
               struct error *error)
{
    clean_environment();
    if (process_run(command, seconds, output, error) < 0)
        return -1;
    if (output->exit_code == 0)
        return 0;
    return error_set(error, ERROR_UNAVAILABLE, "%s failed: %s", command->items[0],
                     *output->err ? output->err : output->out);
}

/* Frees the command. Returns its output for the caller to free, or NULL. */
static char *ask(struct words *command, struct error *error)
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

static bool parse_number(const char *text, int64_t *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end;
}

/* Returns 1 for a task, 0 for the line of a job that is no array, and -1 for any other line. */
static int parse_task(char *line, struct slurm_task *task)
{
    const char *fields[QUEUE_FIELDS];
    for (size_t i = 0; i < QUEUE_FIELDS; i++)
        if (!(fields[i] = strsep(&line, SEPARATOR)))
            return -1;
    *task = (struct slurm_task){.phase = JOB_ACTIVE,
                                .state = fields[3],
                                .node = fields[4],
                                .reason = fields[5],
                                .directory = fields[6],
                                .command = fields[7]};
    for (size_t i = 0; i < sizeof job_states / sizeof *job_states; i++) {
        if (strcmp(task->state, job_states[i].name) == 0) {
            task->phase = job_states[i].phase;
            task->cause = job_states[i].cause;
        }
    }
    if (!parse_number(fields[0], &task->job_id) || !parse_number(fields[2], &task->restart_count))
        return -1;
    return parse_number(fields[1], &task->task_id);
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

static size_t count_lines(const char *text)
{
    size_t lines = *text != '\0';
    for (; (text = strchr(text, '\n')); text++)
        lines++;
    return lines;
}

int slurm_queue_parse(struct slurm_queue *queue, char *text, struct error *error)
{
    size_t lines = count_lines(text) + 1, understood = 0;
    *queue = (struct slurm_queue){.text = text, .tasks = calloc(lines, sizeof *queue->tasks)};
    if (!queue->tasks)
        return error_no_memory(error);
    if (!*text)
        return 0;
    /* Another job's command may hold line ends, so a single odd line is no error. */
    for (char *line; (line = strsep(&text, "\n"));) {
        int found = parse_task(line, &queue->tasks[queue->count]);
        understood += found >= 0;
        queue->count += found > 0;
    }
    if (!understood)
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
    char *text = ask(&command, error);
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

int slurm_cluster_read(struct slurm_cluster *cluster, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "scontrol", "show", "config");
    char *text = ask(&command, error);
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
    char *text = ask(&command, &ignored);
    size_t taken = reserve + (text ? count_lines(text) : 0);
    free(text);
    size_t room = cluster->most_jobs > taken ? cluster->most_jobs - taken : 0;
    return wanted < room ? wanted : room;
}

uint64_t slurm_most_cpus(void)
{
    struct words command = {0};
    WORDS_ADD(&command, "sinfo", "--noheader", "--exact", "--format=%c");
    struct error ignored;
    char *text = ask(&command, &ignored), *rest = text;
    uint64_t most = 0;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        uint64_t cpus = strtoull(line, NULL, 10);
        most = cpus > most ? cpus : most;
    }
    free(text);
    return most;
}

static bool is_option(const char *word, const char *name, char letter)
{
    if (word[0] != '-' || word[1] != '-')
        return word[0] == '-' && letter && word[1] == letter;
    size_t length = strcspn(word + 2, "=");
    /* sbatch takes abbreviations. */
    return length >= 2 && strncmp(word + 2, name, length) == 0;
}

int slurm_check_options(const struct words *options, struct error *error)
{
    for (size_t i = 0; i < sizeof refused_options / sizeof *refused_options; i++) {
        const char *variable = refused_options[i].variable;
        const char *found = variable && getenv(variable) ? variable : NULL;
        for (size_t k = 0; k < options->count; k++)
            if (is_option(options->items[k], refused_options[i].name, refused_options[i].letter))
                found = options->items[k];
        if (found) {
            error_set(error, ERROR_USAGE, "%s cannot be passed to sbatch", found);
            return error_remedy(error, "%s", refused_options[i].instead);
        }
    }
    /* sbatch would take a word that is no option's value for the script. */
    for (size_t k = 0; k < options->count; k++) {
        const char *word = options->items[k], *before = k ? options->items[k - 1] : "";
        bool is_value = before[0] == '-' && !strchr(before, '=');
        if (strcmp(word, "--") == 0 || (word[0] != '-' && !is_value))
            return error_set(error, ERROR_USAGE, "'%s' follows -- but is no option of sbatch",
                             word);
        if (!text_is_utf8(word))
            return error_set(error, ERROR_USAGE, "'%s' is not valid UTF-8", word);
    }
    return 0;
}

/* In a file pattern "%%" is a percent sign. But a backslash anywhere switches all replacing off,
 * so in such a folder the tasks have to share one log. */
void slurm_add_output_option(struct words *command, const char *folder)
{
    bool literal = strchr(folder, '\\');
    char *escaped = calloc(2 * strlen(folder) + 1, 1), *out = escaped;
    if (!escaped) {
        command->failed = true;
        return;
    }
    for (; *folder; folder++) {
        if (*folder == (literal ? '\\' : '%'))
            *out++ = *folder;
        *out++ = *folder;
    }
    words_addf(command, "--output=%s/%s", escaped, literal ? "slurm.log" : "slurm-%A_%a.log");
    words_add(command, "--open-mode=append");
    free(escaped);
}

char *slurm_log_name(const char *folder, int64_t job_id, int64_t task_id)
{
    if (strchr(folder, '\\'))
        return strdup("slurm.log");
    char *name;
    int length = asprintf(&name, "slurm-%lld_%lld.log", (long long)job_id, (long long)task_id);
    return length < 0 ? NULL : name;
}

int slurm_submit(const struct words *command, int64_t *job_id, char **remarks, struct error *error)
{
    struct process_output output;
    *remarks = NULL;
    int status = run(command, SUBMIT_SECONDS, &output, error);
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

int slurm_cancel(const struct words *jobs, struct error *error)
{
    if (jobs->failed)
        return error_no_memory(error);
    for (size_t next = 0; next < jobs->count;) {
        struct words command = {0};
        WORDS_ADD(&command, "scancel", "--quiet");
        for (size_t i = 0; i < JOBS_PER_SCANCEL && next < jobs->count; i++)
            words_add(&command, jobs->items[next++]);
        char *text = ask(&command, error);
        if (!text)
            return -1;
        free(text);
    }
    return 0;
}
