/* cbmbatch task: what a batch script runs. */
#include "jobs/commands/commands.h"

#include "jobs/inputs.h"
#include "jobs/record/submission.h"
#include "jobs/task.h"

#include <stdlib.h>

static const struct option_spec task_options[] = {
    {"submission", "ID", "the submission whose list the array index refers to", 0},
    {0},
};

static int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    char *end;
    int64_t number = text ? strtoll(text, &end, 10) : UNKNOWN;
    return number >= 0 && *text && !*end ? number : otherwise;
}

static int run_as_job(const char *directory, const struct submission *submission,
                      struct error *error)
{
    int64_t job = number_in("SLURM_ARRAY_JOB_ID", UNKNOWN);
    int64_t index = number_in("SLURM_ARRAY_TASK_ID", UNKNOWN);
    if (job == UNKNOWN || index == UNKNOWN) {
        error_set(error, ERROR_USAGE, "this is no task of a Slurm job array");
        return error_remedy(error, "give sbatch --array=0-LAST, or use 'cbmbatch submit'");
    }
    if (submission && (size_t)index >= submission->count)
        return error_set(error, ERROR_USAGE, "the submission has no task %lld", (long long)index);
    struct attempt attempt =
        submission ? submission_attempt(submission, (size_t)index) : attempt_new(index, 0);
    attempt.job_id = job;
    attempt.task_id = index;
    attempt.restart_count = number_in("SLURM_RESTART_COUNT", 0);
    label_set(attempt.cluster, getenv("SLURM_CLUSTER_NAME"));
    label_set(attempt.node, getenv("SLURMD_NODENAME"));

    /* Not every cluster confines a job to the CPUs that it was given. */
    const char *cpus = getenv("SLURM_CPUS_PER_TASK");
    if (cpus)
        setenv("OMP_NUM_THREADS", cpus, 1);

    struct task_outcome outcome;
    int status =
        task_run(directory, &attempt, submission ? submission->options : NULL, &outcome, error);
    attempt_free(&attempt);
    if (status == 0 && outcome.has_note)
        program_say("%s", outcome.note.message);
    return status < 0 ? -1 : outcome.exit_code;
}

static int run_task(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "task needs one output folder");
    struct path directory;
    if (output_folder_resolve(arguments->words[0], &directory, error) < 0)
        return -1;
    const char *id = arguments_value(arguments, "submission");
    if (!id)
        return run_as_job(directory.text, NULL, error);

    struct submission submission;
    int status = submission_load(&submission, directory.text, id, error);
    if (status == 0)
        status = run_as_job(directory.text, &submission, error);
    else if (error->kind == ERROR_MISSING_INPUT)
        error_remedy(error, "the submission was withdrawn, or this node does not see the folder");
    submission_free(&submission);
    return status;
}

const struct command task_command = {
    .name = "task",
    .usage = "DIR [--submission ID]",
    .summary = "Unpack one archive, as a task of a job array (for batch scripts)",
    .details = "Without --submission the array index is the archive's position in the dataset.\n",
    .examples = "  sbatch --array=0-57 jobs/unpack.sbatch digis/2391\n",
    .options = {task_options},
    .run = run_task,
};
