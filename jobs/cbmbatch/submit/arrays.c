#include "jobs/cbmbatch/submit/arrays.h"

#include "common/cluster/job_note.h"
#include "common/program.h"
#include "common/text.h"
#include "jobs/cbmbatch/dataset/retry.h"
#include "jobs/cbmbatch/dataset/wording.h"
#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/slurm/log.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/submit/request.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Archives with the same past share arrays. */
struct past {
    unsigned time_limits, memory_limits, changes;
};

struct candidate {
    struct past past;
    size_t position;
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
static size_t find_candidates(const struct dataset *dataset, const struct request *request,
                              const struct words *given, struct candidate *candidates)
{
    bool has_time = sbatch_value(given, "time"), has_memory = resources_memory_option(given);
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct reservation *entry = &request->archives[i];
        if (!retry_is_due(dataset, request, entry))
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

static struct needs needs_of(const struct dataset *dataset, struct request request,
                             const struct candidate *candidates, size_t count)
{
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct manifest_archive *archive =
            &dataset->manifest.archives[candidates[i].position];
        struct stat file;
        int64_t size = stat(archive->path, &file) == 0 ? file.st_size : archive->size;
        largest = MAX(largest, size);
    }
    /* An input that was still being written has outgrown the request's estimate. */
    if (candidates->past.changes > 0)
        request.minutes = request.megabytes = 0;
    struct needs needs = request_needs(&request, &dataset->manifest, (uint64_t)largest);
    needs.time_doublings = candidates->past.time_limits;
    needs.memory_doublings = candidates->past.memory_limits;
    return needs;
}

static void add_plugin_options(struct words *options, const struct dataset *dataset,
                               const struct request *request)
{
    sbatch_set(options, "--cbm-dataset=%s", dataset->name);
    setenv(DATASET_FOLDER_HINT, dataset->directory, 1);
    char backend[LABEL_SIZE];
    label_set(backend, workload_backend(&dataset->manifest, request->options));
    for (char *letter = backend; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (*backend)
        sbatch_set(options, "--cbm-backend=%s", backend);

    struct words given = {0};
    sbatch_add_stored(&given, request->sbatch_options, SCOPE_TASK);
    if (request->gpus > 0 && !sbatch_gpu_option(&given))
        sbatch_set(options, "--cbm-gpus=%llu", (unsigned long long)request->gpus);
    words_free(&given);
}

/* Slurm limits the running tasks of one array only, so each array waits for those before it. */
static void add_turn(struct words *options, const struct round *round)
{
    const char *given = sbatch_value(options, "dependency");
    /* An "or" cannot be joined with an "and", but the first array has waited for it. */
    bool keep = given && !(strchr(given, '?') && round->submitted > 0);
    struct words jobs = {0};
    words_add_joined(&jobs, "afterany:", &round->jobs, ':');
    options->failed |= jobs.failed;
    if (!jobs.failed)
        sbatch_set(options, "--dependency=%s%s%s", keep ? given : "", keep ? "," : "",
                   jobs.items[0]);
    words_free(&jobs);
}

static void set_size(struct job *job, const struct request *request, size_t count)
{
    if (request->max_running > 0)
        sbatch_set(&job->options, "--array=0-%zu%%%llu", count - 1,
                   (unsigned long long)request->max_running);
    else
        sbatch_set(&job->options, "--array=0-%zu", count - 1);
}

/* The user's options take the place of those before them. */
static void make_job(struct job *job, struct round *round, const struct request *request,
                     const struct candidate *candidates, size_t count)
{
    const struct dataset *dataset = round->dataset;
    set_size(job, request, count);
    sbatch_set(&job->options, "--job-name=%s", dataset->name);
    if (round->uses_plugins)
        add_plugin_options(&job->options, dataset, request);
    slurm_add_output_option(&job->options, record_path(dataset->directory, "logs").text, NULL);
    request_make_job(job, request, needs_of(dataset, *request, candidates, count),
                     retry_has_started(dataset, request), &round->site);

    struct words failing = {0};
    retry_failing_nodes(dataset, request, &failing);
    resources_avoid_nodes(&job->options, &job->limits, &failing);
    words_free(&failing);
    if (request->max_running > 0 && round->jobs.count > 0)
        add_turn(&job->options, round);
    if (candidates->past.changes > 0)
        sbatch_set(&job->options, "--begin=now+%u",
                   retry_seconds_for_copy(candidates->past.changes));
}

/* For the jobs of another dataset: its follow-up job, and if possible some tasks. */
static size_t places_to_leave(size_t places)
{
    return places < 4 ? 1 : 2 + places / 8;
}

/* Only a limit on the number of jobs counts here; sbatch will tell of anything else again. */
static bool has_room(struct job *job, const struct request *request, size_t count,
                     struct error *full)
{
    struct error refusal;
    set_size(job, request, count);
    if (job_test(job, &refusal) == 0 || slurm_refusal_of(&refusal) != REFUSAL_FULL)
        return true;
    *full = refusal;
    return false;
}

/* How many of those tasks to submit. Which jobs count towards which submit limit, Slurm knows best,
 * so the free places are found by asking it. If it is fewer than all, `full` says why. */
static size_t count_fitting(struct job *job, const struct round *round,
                            const struct request *request, size_t wanted, struct error *full)
{
    size_t places = 0;
    size_t too_many = MIN(wanted + places_to_leave(wanted), round->site.cluster.largest_array);
    if (has_room(job, request, too_many, full))
        return wanted;
    while (too_many - places > 1) {
        size_t middle = places + (too_many - places) / 2;
        if (has_room(job, request, middle, full))
            places = middle;
        else
            too_many = middle;
    }
    size_t left_free = places_to_leave(places) - round->frees_its_place;
    /* A dataset with nothing in the queue takes even the last place. */
    return MIN(places > left_free ? places - left_free : places > 0 && round->jobs.count == 0,
               wanted);
}

static int print_job(const struct round *round, const struct job *job, struct error *error)
{
    char *line = job_command_line(job);
    if (!line)
        return error_no_memory(error);
    puts(line);
    free(line);
    struct error beyond;
    if (job_check_options(job, &beyond) < 0)
        program_say("%s: warning: this job could never start: %s; %s", round->dataset->name,
                    beyond.message, beyond.remedy);
    return 0;
}

static int hand_over(struct round *round, struct job *job, struct submission *submission,
                     struct error *error)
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
        status = job_submit(job, &round->site, &submission->job_id, &remarks, error);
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

static int submit_array(struct round *round, struct job *job, const struct request *request,
                        const struct candidate *candidates, size_t count, struct error *error)
{
    struct submission submission;
    int status = submission_start(&submission, count, error);
    if (status == 0) {
        label_set(submission.cluster, round->site.cluster.name);
        submission.options = json_incref(request->options);
        submission.sbatch_options = json_incref(request->sbatch_options);
        for (size_t i = 0; i < count; i++)
            submission.tasks[i] = dataset_next_attempt(round->dataset, candidates[i].position);
        set_size(job, request, count);
        words_free(&job->script);
        words_add(&job->script, submission_script(round->dataset->directory, submission.id).text);
        status = round->mode == ROUND_DRY_RUN ? print_job(round, job, error)
                                              : hand_over(round, job, &submission, error);
    }
    submission_free(&submission);
    if (status == 0) {
        round->room -= count;
        round->submitted += count;
    }
    return status;
}

/* Fails unless all of them were submitted. */
static int submit_fitting(struct round *round, const struct request *request,
                          const struct candidate *candidates, size_t count, struct error *error)
{
    struct job job = {0};
    make_job(&job, round, request, candidates, count);
    bool is_limited = job.limits.most[RESOURCE_JOBS].amount != NO_LIMIT;
    int status = is_limited ? -1 : submit_array(round, &job, request, candidates, count, error);
    /* There may also be a limit that could not be read, as while slurmdbd is away. */
    if (is_limited || (status < 0 && slurm_refusal_of(error) == REFUSAL_FULL)) {
        size_t fitting = count_fitting(&job, round, request, count, error);
        bool went =
            fitting > 0 && submit_array(round, &job, request, candidates, fitting, error) == 0;
        status = went && fitting == count ? 0 : -1;
    }
    job_free(&job);
    return status;
}

static int submit_candidates(struct round *round, const struct request *request,
                             const struct candidate *candidates, size_t left, struct error *error)
{
    const struct slurm_cluster *cluster = &round->site.cluster;
    while (left > 0) {
        if (round->room == 0)
            return error_set(error, ERROR_TOO_LARGE, "Slurm holds at most %s jobs (MaxJobCount)",
                             text_count(cluster->most_jobs).text);
        size_t count = 1;
        while (count < MIN(left, MIN(cluster->largest_array, round->room)) &&
               compare_pasts(candidates, candidates + count) == 0)
            count++;
        if (submit_fitting(round, request, candidates, count, error) < 0)
            return -1;
        candidates += count;
        left -= count;
    }
    return 0;
}

int arrays_submit(struct round *round, const struct request *request, struct error *error)
{
    struct candidate *candidates = calloc(request->count + 1, sizeof *candidates);
    if (!candidates)
        return error_no_memory(error);
    struct words given = {0};
    sbatch_add_stored(&given, request->sbatch_options, SCOPE_TASK);
    int status =
        submit_candidates(round, request, candidates,
                          find_candidates(round->dataset, request, &given, candidates), error);
    words_free(&given);
    free(candidates);
    return status;
}
