#include "jobs/commands/launch.h"

#include "common/progress.h"
#include "common/text.h"
#include "jobs/record/submission.h"
#include "jobs/slurm.h"
#include "jobs/slurm_log.h"
#include "jobs/task.h"
#include "jobs/workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_CPUS = 4
};

static int reserve(struct submission *submission, const struct dataset *dataset,
                   const struct launch *launch, size_t first, size_t count, struct error *error)
{
    if (submission_start(submission, count, error) < 0)
        return -1;
    submission->local = launch->local;
    submission->options = json_incref(launch->options);
    submission->sbatch_options = json_array();
    for (size_t i = 0; i < launch->sbatch_options.count; i++)
        json_array_append_new(submission->sbatch_options,
                              json_string(launch->sbatch_options.items[i]));
    for (size_t i = 0; i < count; i++) {
        size_t position = launch->positions[first + i];
        submission->tasks[i] = (struct reservation){
            (int64_t)position, (int64_t)dataset->archives[position].attempt_count + 1};
    }
    return 0;
}

static int write_script(const struct dataset *dataset, const char *id, struct error *error)
{
    const char *const task[] = {dataset->manifest.cbmbatch, "task", "--submission", id,
                                dataset->row.directory,     NULL};
    return record_save_script(submission_script(dataset->row.directory, id).text, task, error);
}

/* Of two options sbatch takes the later, so the user's override all but the array. */
static void make_command(struct words *command, const struct dataset *dataset,
                         const struct launch *launch, const struct submission *submission,
                         uint64_t cpus)
{
    WORDS_ADD(command, "sbatch", "--parsable");
    words_addf(command, "--array=0-%zu", submission->count - 1);
    words_addf(command, "--job-name=%s", dataset->name);
    words_addf(command, "--cpus-per-task=%llu", (unsigned long long)cpus);
    bool plugins = slurm_has_job_options();
    const char *backend = workload_backend(&dataset->manifest, launch->options);
    if (plugins)
        words_addf(command, "--cbm-dataset=%s", dataset->name);
    if (plugins && backend)
        words_addf(command, "--cbm-backend=%s", backend);
    if (launch->gpus > 0)
        words_addf(command, "%s%llu",
                   plugins ? "--cbm-gpus=" : "--gres=gpu:", (unsigned long long)launch->gpus);
    slurm_log_add_options(command, dataset->row.directory, NULL);
    for (size_t i = 0; i < launch->sbatch_options.count; i++)
        words_add(command, launch->sbatch_options.items[i]);
    words_add(command, submission_script(dataset->row.directory, submission->id).text);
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

static int submit_array(const struct dataset *dataset, struct submission *submission,
                        const struct words *command, struct error *error)
{
    const char *directory = dataset->row.directory;
    char *remarks = NULL;
    int status = submission_save(submission, directory, error);
    if (status == 0 && (status = write_script(dataset, submission->id, error)) == 0)
        status = slurm_submit(command, &submission->job_id, &remarks, error);
    if (remarks && *remarks)
        fprintf(stderr, "%s\n", remarks);
    free(remarks);
    if (status < 0) {
        struct error ignored; /* the next status withdraws it too */
        submission_withdraw(submission, directory, &ignored);
        return -1;
    }
    program_say("%s: submitted %s archive%s as job %lld", dataset->name,
                text_count(submission->count).text, text_plural(submission->count),
                (long long)submission->job_id);
    return submission_save(submission, directory, error);
}

static uint64_t default_cpus(void)
{
    uint64_t most = slurm_most_cpus();
    return most > 0 && most < DEFAULT_CPUS ? most : DEFAULT_CPUS;
}

int launch_on_slurm(struct dataset *dataset, const struct launch *launch, struct error *error)
{
    struct slurm_cluster cluster;
    if (slurm_cluster_read(&cluster, error) < 0)
        return error_remedy(error, "try again when Slurm answers, or run here with --local");
    if (cluster.largest_array == 0) {
        error_set(error, ERROR_UNAVAILABLE, "this Slurm allows no job arrays (MaxArraySize=0)");
        return error_remedy(error, "run with --local, inside a job of your own if need be");
    }
    uint64_t cpus = launch->cpus ? launch->cpus : default_cpus();

    size_t room = slurm_room(&cluster, launch->count), first = 0;
    int status = 0;
    while (status == 0 && first < room) {
        size_t count = room - first < cluster.largest_array ? room - first : cluster.largest_array;
        struct submission submission;
        struct words command = {0};
        if ((status = reserve(&submission, dataset, launch, first, count, error)) == 0) {
            label_set(submission.cluster, cluster.name);
            make_command(&command, dataset, launch, &submission, cpus);
            status = launch->dry_run ? print_command(&command, error)
                                     : submit_array(dataset, &submission, &command, error);
        }
        words_free(&command);
        submission_free(&submission);
        first += status == 0 ? count : 0;
    }
    if (first == launch->count || (status < 0 && first == 0))
        return status;
    if (status == 0)
        error_set(error, ERROR_TRY_AGAIN, "Slurm holds at most %s jobs (MaxJobCount)",
                  text_count(cluster.most_jobs).text);
    error->kind = ERROR_TRY_AGAIN;
    return error_remedy(error, "%s did not fit; when the queue has room: cbmbatch rerun %s",
                        text_count(launch->count - first).text, typed_name(dataset).text);
}

static int run_tasks(const struct dataset *dataset, const struct submission *submission,
                     struct error *error)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    struct progress progress;
    progress_start(&progress);
    uint64_t bytes = 0;
    struct task_outcome outcome = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && !outcome.stopped && i < submission->count; i++) {
        struct attempt attempt = submission_attempt(submission, i);
        label_set(attempt.node, host);
        status = task_run(dataset->row.directory, &attempt, submission->options, &outcome, error);
        bytes += attempt.bytes > 0 ? (uint64_t)attempt.bytes : 0;
        attempt_free(&attempt);
        progress_update(&progress, (double)(i + 1) / (double)submission->count, bytes);
    }
    progress_clear(&progress);
    return status;
}

int launch_locally(struct dataset *dataset, const struct launch *launch, struct error *error)
{
    program_say("%s: %s %s archive%s on this machine", dataset->name,
                launch->dry_run ? "would run" : "running", text_count(launch->count).text,
                text_plural(launch->count));
    if (launch->dry_run)
        return 0;
    if (launch->cpus) {
        char cpus[24];
        snprintf(cpus, sizeof cpus, "%llu", (unsigned long long)launch->cpus);
        setenv("OMP_NUM_THREADS", cpus, 1);
    }
    const char *directory = dataset->row.directory;
    struct submission submission;
    int alive = -1, status = -1;
    if (reserve(&submission, dataset, launch, 0, launch->count, error) == 0 &&
        submission_save(&submission, directory, error) == 0 &&
        (alive = submission_hold(directory, submission.id, error)) >= 0 &&
        dataset_reconcile(dataset, RECONCILE_FILES, error) == 0) {
        dataset_release(dataset);
        status = run_tasks(dataset, &submission, error);
    }
    if (alive >= 0)
        close(alive);
    submission_free(&submission);
    return status;
}
