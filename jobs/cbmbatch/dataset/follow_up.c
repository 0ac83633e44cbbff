#include "jobs/cbmbatch/dataset/follow_up.h"

#include "common/text.h"
#include "jobs/cbmbatch/slurm/log.h"
#include "jobs/cbmbatch/slurm/resources.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUBMIT_SECONDS = 30
};

static const struct needs reconciling_needs = {.minutes = 10, .megabytes = 1024};

static const struct {
    const char *name_ending, *log, *argument;
} kinds[] = {
    [FOLLOW_UP_RECONCILE] = {".follow-up", "follow-up.log", NULL},
    [FOLLOW_UP_AFTER_OK] = {".after-ok", "after-ok.log", "--after-ok"},
};

const struct slurm_task *follow_up_find(const struct slurm_queue *queue, const char *directory,
                                        enum follow_up_kind kind)
{
    struct path script = record_path(directory, FOLLOW_UP_SCRIPT);
    const struct slurm_task *found = NULL;
    for (size_t i = 0; i < queue->count; i++) {
        const struct slurm_task *job = &queue->tasks[i];
        if (job->task_id == UNKNOWN && job->phase != JOB_ENDED &&
            strncmp(job->command, script.text, strlen(script.text)) == 0 &&
            text_ends_with(job->name, kinds[kind].name_ending) &&
            (!found || job->phase == JOB_WAITING))
            found = job;
    }
    return found;
}

/* Frees the command. */
static int submit(struct words *command, const struct follow_up *job, enum follow_up_kind kind,
                  int64_t *job_id, struct error *error)
{
    words_addf(command, "--job-name=%s%s", job->manifest->name, kinds[kind].name_ending);
    slurm_add_output_option(command, record_path(job->directory, "logs").text, kinds[kind].log);
    WORDS_ADD(command, record_path(job->directory, FOLLOW_UP_SCRIPT).text, job->directory,
              kinds[kind].argument);
    char *remarks;
    int status = slurm_submit(command, SUBMIT_SECONDS, job_id, &remarks, error);
    free(remarks);
    words_free(command);
    return status;
}

int follow_up_submit(const struct follow_up *job, const char *when, int64_t *job_id,
                     struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "sbatch", "--parsable", "--cpus-per-task=1");
    sbatch_add_options(&command, job->options, REACH_EVERY_JOB);
    words_add_paths(&command, &job->configuration->follow_up_options);
    struct slurm_partition partition =
        slurm_partition_read(sbatch_option_value(&command, "partition"), false);
    struct words resources = {0};
    resources_add_options(&resources, &command, &partition, reconciling_needs);
    words_add_all(&command, (const char *const *)resources.items);
    words_free(&resources);
    words_free(&partition.nodes);
    words_add(&command, when);
    return submit(&command, job, FOLLOW_UP_RECONCILE, job_id, error);
}

int follow_up_submit_after_ok(const struct follow_up *job, int64_t *job_id, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, "sbatch", "--parsable");
    sbatch_add_options(&command, job->options, REACH_WORK);
    return submit(&command, job, FOLLOW_UP_AFTER_OK, job_id, error);
}

static void add_from_environment(struct words *options, const char *name, const char *variable)
{
    const char *value = getenv(variable);
    if (value && *value)
        words_addf(options, "--%s=%s", name, value);
}

int follow_up_plain_array(const char *directory, int64_t array_id, struct error *error)
{
    struct manifest manifest;
    int status = 0;
    /* What keeps the task from running is for the task to report. */
    if (manifest_load_one(&manifest, directory, 0, error) == 0 && manifest.owner_uid == geteuid()) {
        /* The nodes may not see the configuration. */
        struct configuration configuration;
        configuration_load(&configuration, manifest.configuration, error);
        struct words options = {0};
        words_add_paths(&options, &configuration.sbatch_options);
        add_from_environment(&options, "account", "SLURM_JOB_ACCOUNT");
        add_from_environment(&options, "partition", "SLURM_JOB_PARTITION");
        add_from_environment(&options, "qos", "SLURM_JOB_QOS");
        char when[64];
        snprintf(when, sizeof when, "--dependency=afterany:%lld", (long long)array_id);
        int64_t job_id;
        status =
            follow_up_submit(&(struct follow_up){&manifest, directory, &configuration, &options},
                             when, &job_id, error);
        words_free(&options);
        configuration_free(&configuration);
    }
    manifest_free(&manifest);
    return status;
}
