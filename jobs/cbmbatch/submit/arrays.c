/* Turns the archives that are due into job arrays. */
#include "jobs/cbmbatch/submit/launch.h"

#include "common/text.h"
#include "jobs/cbmbatch/dataset/retry.h"
#include "jobs/cbmbatch/dataset/wording.h"
#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/slurm/log.h"
#include "jobs/cbmbatch/slurm/resources.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/workload/estimate.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    GPU_MEGABYTES = 2048,
    SUBMIT_SECONDS = 150 /* sbatch retries for about two minutes while the queue is full */
};

/* Archives with the same past share arrays. */
struct past {
    unsigned time_limits, memory_limits, changes;
};

struct candidate {
    struct past past;
    size_t position;
};

/* What all arrays of a request have in common. */
struct terms {
    const struct request *request;
    struct words options, failing_nodes;
    struct slurm_partition partition;
};

static int compare_pasts(const struct candidate *a, const struct candidate *b)
{
    return memcmp(&a->past, &b->past, sizeof a->past);
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    int order = compare_pasts(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* A limit that the user gives holds for the first try; our own grows with all that have hit it. */
static size_t find_candidates(const struct dataset *dataset, const struct terms *terms,
                              struct candidate *candidates)
{
    bool has_time = sbatch_option_value(&terms->options, "time");
    bool has_memory = resources_memory_option(&terms->options);
    size_t count = 0;
    for (size_t i = 0; i < terms->request->count; i++) {
        const struct reservation *entry = &terms->request->archives[i];
        if (!retry_is_due(dataset, terms->request, entry))
            continue;
        const struct archive *archive = &dataset->archives[entry->position];
        const struct past past = {
            retry_count_cause(archive, has_time ? entry->number : 1, CAUSE_TIME_LIMIT),
            retry_count_cause(archive, has_memory ? entry->number : 1, CAUSE_OUT_OF_MEMORY),
            retry_count_cause(archive, entry->number, CAUSE_INPUT_CHANGED)};
        candidates[count++] = (struct candidate){past, (size_t)entry->position};
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    return count;
}

static struct needs needs_of(const struct dataset *dataset, const struct request *request,
                             const struct candidate *candidates, size_t count)
{
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct manifest_archive *archive =
            &dataset->manifest.archives[candidates[i].position];
        struct stat file;
        int64_t size = stat(archive->path, &file) == 0 ? file.st_size : archive->size;
        largest = size > largest ? size : largest;
    }
    /* An input that was still being written has outgrown the request's estimate. */
    struct estimate known = {0};
    if (candidates->past.changes == 0)
        known = (struct estimate){.minutes = request->minutes, .megabytes = request->megabytes};
    known = estimate_complete(known, &dataset->manifest, (uint64_t)largest);
    struct needs needs = {.minutes = known.minutes,
                          .megabytes = known.megabytes + (request->gpus > 0 ? GPU_MEGABYTES : 0)};
    needs.time_doublings = candidates->past.time_limits;
    needs.memory_doublings = candidates->past.memory_limits;
    return needs;
}

static void add_job_options(struct words *command, const struct round *round,
                            const struct request *request)
{
    const char *backend = workload_backend(&round->dataset->manifest, request->options);
    if (round->uses_plugins)
        words_addf(command, "--cbm-dataset=%s", round->dataset->name);
    if (round->uses_plugins && backend) {
        char name[LABEL_SIZE];
        label_set(name, backend);
        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        words_addf(command, "--cbm-backend=%s", name);
    }
    if (request->gpus > 0)
        words_addf(command, "%s%llu", round->uses_plugins ? "--cbm-gpus=" : "--gres=gpu:",
                   (unsigned long long)request->gpus);
}

/* Slurm limits the running tasks of one array only, so each array waits for those before it. */
static void add_turn(struct words *command, const struct round *round, const struct terms *terms)
{
    if (terms->request->max_running == 0 || round->jobs.count == 0)
        return;
    const char *given =
        round->mode == LAUNCH_FOLLOW_UP ? NULL : sbatch_option_value(&terms->options, "dependency");
    /* An "or" cannot be joined with an "and", but the first array has waited for it. */
    bool keep = given && !(strchr(given, '?') && round->submitted > 0);
    struct words start = {0};
    words_addf(&start, "--dependency=%s%safterany:", keep ? given : "", keep ? "," : "");
    words_add_joined(command, start.failed ? NULL : start.items[0], &round->jobs, ':');
    words_free(&start);
}

/* Of two options sbatch takes the later, so the user's override those before them. */
static void make_command(struct words *command, const struct round *round,
                         const struct terms *terms, const struct candidate *candidates,
                         const struct submission *submission)
{
    const struct dataset *dataset = round->dataset;
    const struct request *request = terms->request;
    WORDS_ADD(command, "sbatch", "--parsable");
    if (request->max_running > 0)
        words_addf(command, "--array=0-%zu%%%llu", submission->count - 1,
                   (unsigned long long)request->max_running);
    else
        words_addf(command, "--array=0-%zu", submission->count - 1);
    words_addf(command, "--job-name=%s", dataset->name);
    uint64_t cpus = request->cpus ? request->cpus : resources_default_cpus(&terms->partition);
    words_addf(command, "--cpus-per-task=%llu", (unsigned long long)cpus);
    add_job_options(command, round, request);
    slurm_add_output_option(command, record_path(dataset->directory, "logs").text, NULL);

    sbatch_add_options(command, &terms->options,
                       round->mode == LAUNCH_FOLLOW_UP ? REACH_WORK : REACH_FIRST_ARRAYS);
    resources_add_options(command, &terms->options, &terms->partition,
                          needs_of(dataset, request, candidates, submission->count));
    resources_avoid_nodes(command, &terms->options, &terms->partition, &terms->failing_nodes);
    add_turn(command, round, terms);
    if (candidates->past.changes > 0)
        words_addf(command, "--begin=now+%u", retry_seconds_for_copy(candidates->past.changes));
    words_add(command, submission_script(dataset->directory, submission->id).text);
}

static int print_command(const struct words *command, struct error *error)
{
    char *line = words_for_shell(command);
    if (!line)
        return error_no_memory(error);
    puts(line);
    free(line);
    return 0;
}

static int hand_over(struct round *round, struct submission *submission,
                     const struct words *command, struct error *error)
{
    const struct dataset *dataset = round->dataset;
    const char *directory = dataset->directory;
    const char *const task[] = {"--submission", submission->id, directory, NULL};
    char *remarks = NULL;
    int status = -1;
    if (submission_save(submission, directory, error) == 0 &&
        manifest_save_task_script(&dataset->manifest,
                                  submission_script(directory, submission->id).text, task,
                                  error) == 0)
        status = slurm_submit(command, SUBMIT_SECONDS, &submission->job_id, &remarks, error);
    if (remarks && *remarks)
        fprintf(stderr, "%s\n", remarks);
    free(remarks);
    struct error ignored; /* the next status looks for the job in the queue, and does the same */
    if (status < 0) {
        submission_withdraw(submission, directory, &ignored);
        return -1;
    }
    submission_save(submission, directory, &ignored);
    words_addf(&round->jobs, "%lld", (long long)submission->job_id);
    program_say("%s: submitted %s as job %lld", dataset->name,
                count_inputs(dataset, submission->count).text, (long long)submission->job_id);
    return 0;
}

static int submit_array(struct round *round, const struct terms *terms,
                        const struct candidate *candidates, size_t count, struct error *error)
{
    struct submission submission;
    struct words command = {0};
    int status = submission_start(&submission, count, error);
    if (status == 0) {
        label_set(submission.cluster, round->cluster.name);
        submission.options = json_incref(terms->request->options);
        submission.sbatch_options = json_incref(terms->request->sbatch_options);
        for (size_t i = 0; i < count; i++)
            submission.tasks[i] = dataset_next_attempt(round->dataset, candidates[i].position);
        make_command(&command, round, terms, candidates, &submission);
        status = round->mode == LAUNCH_DRY_RUN ? print_command(&command, error)
                                               : hand_over(round, &submission, &command, error);
    }
    words_free(&command);
    submission_free(&submission);
    return status;
}

static int submit_candidates(struct round *round, const struct terms *terms,
                             const struct candidate *candidates, size_t left, struct error *error)
{
    for (size_t largest = round->cluster.largest_array; left > 0;) {
        if (round->room == 0)
            return error_set(error, ERROR_TOO_LARGE, "Slurm holds at most %s jobs (MaxJobCount)",
                             text_count(round->cluster.most_jobs).text);
        size_t count = 1;
        while (count < left && count < largest && count < round->room &&
               compare_pasts(candidates, candidates + count) == 0)
            count++;
        if (submit_array(round, terms, candidates, count, error) == 0) {
            candidates += count;
            left -= count;
            round->room -= count;
            round->submitted += count;
        } else if (slurm_refusal_of(error) == REFUSAL_LIMIT && count > 1) {
            /* Only a refusal tells of a site's limit. */
            largest = count / 2;
        } else {
            return -1;
        }
    }
    return 0;
}

int submit_arrays(struct round *round, const struct request *request, struct error *error)
{
    if (retry_count_due(round->dataset, request, 1) == 0)
        return 0;
    struct candidate *candidates = calloc(request->count, sizeof *candidates);
    if (!candidates)
        return error_no_memory(error);
    struct terms terms = {.request = request};
    words_add_json(&terms.options, request->sbatch_options);
    terms.partition =
        slurm_partition_read(sbatch_option_value(&terms.options, "partition"), request->gpus > 0);
    /* Slurm takes such a job, and lets it wait for ever. */
    if (terms.partition.cpus > 0 && request->cpus > terms.partition.cpus)
        program_say("%s: warning: the tasks will wait, as no node of the partition has more than "
                    "%llu CPUs; cancel them, and give a lower --cpus",
                    round->dataset->name, (unsigned long long)terms.partition.cpus);
    retry_failing_nodes(round->dataset, request, &terms.failing_nodes);
    int status = submit_candidates(round, &terms, candidates,
                                   find_candidates(round->dataset, &terms, candidates), error);
    words_free(&terms.options);
    words_free(&terms.failing_nodes);
    words_free(&terms.partition.nodes);
    free(candidates);
    return status;
}
