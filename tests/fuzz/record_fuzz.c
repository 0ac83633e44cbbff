/* The rest of the record: manifest, progress file, plan, submission, and Slurm's log. */
#include "jobs/cbmbatch/record/attempt_file.h"
#include "jobs/cbmbatch/record/plan.h"
#include "jobs/cbmbatch/slurm/log.h"
#include "tests/fuzz/harness.h"

#define DIRECTORY "."

static void read_manifest(struct sample sample)
{
    sample_save(sample, RECORD_FOLDER "/manifest.jsonl");
    struct error error;
    struct manifest manifest;
    if (succeeded(manifest_load(&manifest, DIRECTORY, &error), &error))
        for (size_t i = 0; i < manifest.count; i++)
            manifest_extra_name(&manifest, manifest.archives[i].output, "hist");
    manifest_free(&manifest);
    succeeded(manifest_load_one(&manifest, DIRECTORY, 1, &error), &error);
    manifest_free(&manifest);
}

static void read_progress(struct sample sample)
{
    struct attempt attempt = attempt_new(0, 1);
    attempt_take_progress(&attempt, sample_save(sample, PROGRESS_FILE));
    attempt_free(&attempt);
}

static void read_plan(struct sample sample)
{
    sample_save(sample, RECORD_FOLDER "/plan.json");
    struct error error;
    struct plan plan = {0};
    if (succeeded(plan_load(&plan, DIRECTORY, &error), &error))
        plan_drop(&plan, (const bool[]){false, true, false}, 3);
    plan_free(&plan);
}

static void read_submission(struct sample sample)
{
    sample_save(sample, RECORD_FOLDER "/submissions/id.json");
    struct error error;
    struct submission submission = {0};
    if (succeeded(submission_load(&submission, DIRECTORY, "id", &error), &error))
        for (size_t i = 0; i < submission.count; i++) {
            struct attempt attempt = submission_attempt(&submission, i);
            demand(attempt.position >= 0 && attempt.number >= 1, "a task has an attempt");
            attempt_free(&attempt);
        }
    submission_free(&submission);
}

static void read_log(struct sample sample)
{
    struct attempt attempt = attempt_new(0, 1);
    sample_save(sample, slurm_log_path(DIRECTORY, &attempt).text);
    slurm_log_cause(DIRECTORY, &attempt);
}

void fuzz(struct sample sample)
{
    static void (*const readers[])(struct sample) = {read_manifest, read_progress, read_plan,
                                                     read_submission, read_log};
    readers[sample.choice % (sizeof readers / sizeof *readers)](sample);
}
