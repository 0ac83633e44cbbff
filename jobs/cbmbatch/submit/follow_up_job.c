#include "jobs/cbmbatch/submit/follow_up_job.h"

#include "common/config.h"
#include "jobs/cbmbatch/record/manifest.h"
#include "jobs/cbmbatch/slurm/log.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/slurm/slurm.h"
#include "jobs/cbmbatch/submit/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    ROUND_MINUTES = 10,
    AFTER_OK_MINUTES = 24 * 60, /* only where a site demands a time */
    MEGABYTES = 1024
};

static void add_script(struct job *job, const struct follow_up *follow_up)
{
    const char *name = follow_up_name(follow_up->kind), *directory = follow_up->directory;
    sbatch_set(&job->options, "--job-name=%s.%s", follow_up->name, name);
    if (follow_up->when)
        sbatch_set(&job->options, "%s", follow_up->when);
    if (!directory) {
        words_add(&job->script, "--wrap=true");
        return;
    }
    /* These come last, and so hold also against the tasks' own. */
    char log[32];
    snprintf(log, sizeof log, "%s.log", name);
    slurm_add_output_option(&job->options, record_path(directory, "logs").text, log);
    WORDS_ADD(&job->script, record_path(directory, FOLLOW_UP_SCRIPT).text, directory,
              follow_up->kind == FOLLOW_UP_AFTER_OK ? "--after-ok" : NULL);
}

static struct needs needs_of(const struct follow_up *follow_up, const struct limits *limits,
                             bool like_a_task)
{
    struct needs needs = {.cpus = limits->least[RESOURCE_CPUS].amount,
                          .gpus = limits->least[RESOURCE_GPUS].amount,
                          .megabytes = limits->least[RESOURCE_MEGABYTES].amount};
    if (follow_up->kind == FOLLOW_UP_AFTER_OK && !like_a_task)
        return needs;
    needs.cpus = like_a_task ? DEFAULT_CPUS : 1;
    needs.gpus = MAX(needs.gpus, like_a_task ? follow_up->task_gpus : 0);
    needs.minutes = follow_up->kind == FOLLOW_UP_ROUND ? ROUND_MINUTES : AFTER_OK_MINUTES;
    needs.megabytes = MEGABYTES;
    return needs;
}

static int submit_as(const struct follow_up *follow_up, bool like_a_task, struct slurm_site *site,
                     int64_t *job_id, struct error *error)
{
    bool is_small = follow_up->kind == FOLLOW_UP_ROUND && !like_a_task;
    struct job job = {0};
    sbatch_add_stored(&job.options, follow_up->task_options,
                      is_small ? SCOPE_PLACE : SCOPE_PLACE | SCOPE_TASK);
    sbatch_add_stored(&job.options, follow_up->own_options, SCOPE_ALL);
    if (is_small)
        sbatch_set_default(&job.options, "--requeue");
    job_read_limits(&job, site, false);
    job_add_resources(&job, needs_of(follow_up, &job.limits, like_a_task));
    add_script(&job, follow_up);
    int status;
    if (follow_up->kind == FOLLOW_UP_ROUND && job.limits.most[RESOURCE_JOBS].amount == 1)
        status =
            error_set(error, ERROR_UNAVAILABLE, "it would take the only place in the queue (%s)",
                      job.limits.most[RESOURCE_JOBS].source);
    else
        status = job_submit(&job, site, job_id, NULL, error);
    job_free(&job);
    return status;
}

int follow_up_submit(const struct follow_up *job, struct slurm_site *site, int64_t *job_id,
                     struct error *error)
{
    if (submit_as(job, false, site, job_id, error) == 0)
        return 0;
    return slurm_refusal_of(error) == REFUSAL_FINAL ? submit_as(job, true, site, job_id, error)
                                                    : -1;
}

static void add_from_job(struct words *options, const char *name, const char *variable)
{
    const char *value = getenv(variable);
    if (value && *value)
        sbatch_set(options, "--%s=%s", name, value);
}

static int submit_behind(const struct manifest *manifest, const char *directory, int64_t array_id,
                         struct error *error)
{
    /* The nodes may not see the configuration. */
    struct configuration configuration;
    configuration_load(&configuration, manifest->configuration, error);
    struct slurm_site site = {0};
    struct words options = {0};
    json_t *task_options = json_array(), *own_options = NULL;
    char when[64];
    snprintf(when, sizeof when, "--dependency=afterany:%lld", (long long)array_id);
    /* Variables such as SBATCH_WAIT were meant for the array alone. */
    sbatch_read_variables(&options, error);
    int status = -1;
    if (request_read_site_options(&options, &configuration, error) == 0 &&
        (own_options = request_follow_up_options(&configuration, error)) &&
        slurm_cluster_read(&site.cluster, error) == 0) {
        add_from_job(&options, "account", "SLURM_JOB_ACCOUNT");
        add_from_job(&options, "partition", "SLURM_JOB_PARTITION");
        add_from_job(&options, "qos", "SLURM_JOB_QOS");
        words_append_to_json(&options, task_options);
        const struct follow_up job = {FOLLOW_UP_ROUND, manifest->name, directory,
                                      task_options,    own_options,    .when = when};
        int64_t job_id;
        status = follow_up_submit(&job, &site, &job_id, error);
    }
    json_decref(own_options);
    json_decref(task_options);
    words_free(&options);
    slurm_site_free(&site);
    configuration_free(&configuration);
    return status;
}

int follow_up_plain_array(const char *directory, int64_t array_id, struct error *error)
{
    struct manifest manifest;
    int status = 0;
    /* What keeps the task from running is for the task to report. */
    if (manifest_load_one(&manifest, directory, 0, error) == 0 && manifest.owner_uid == geteuid())
        status = submit_behind(&manifest, directory, array_id, error);
    manifest_free(&manifest);
    return status;
}
