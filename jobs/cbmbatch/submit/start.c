#include "jobs/cbmbatch/submit/start.h"

#include "common/progress.h"
#include "common/text.h"
#include "jobs/cbmbatch/commands/status_view.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/dataset/retry.h"
#include "jobs/cbmbatch/dataset/watch.h"
#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/slurm/sbatch_options.h"
#include "jobs/cbmbatch/submit/disk_space.h"
#include "jobs/cbmbatch/submit/launch.h"
#include "jobs/cbmbatch/utf8.h"
#include "jobs/cbmbatch/workload/options.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

const struct option_spec start_options[] = {
    {"cpus", "N", "CPUs for each task; the default is 4", 0},
    {"gpus", "N", "GPUs for each task; means --backend cuda unless one is given", 0},
    {"retries", "N", "try an input up to N more times after a passing fault", 0},
    {"max-running", "N", "run at most N tasks at a time", 0},
    {"after-ok", "COMMAND", "run this shell command as a job once all is done or excluded", 0},
    {"wait", NULL, "return when all tasks have ended; exit 0 only if all is done or excluded", 0},
    {"local", NULL, "run the tasks here, one after the other, without Slurm", 0},
    {"dry-run", NULL, "show what would be submitted", 0},
    {0},
};

static int read_sbatch_options(struct request *request, const struct dataset *dataset,
                               const struct arguments *arguments, struct error *error)
{
    struct words options = {0};
    words_add_paths(&options, &dataset->configuration->sbatch_options);
    for (size_t i = arguments->words_before_dashes; i < arguments->word_count; i++)
        words_add(&options, arguments->words[i]);
    int status = sbatch_check_options(&options, error);
    /* A task takes its backend from the submission, and not from the job's environment. */
    const char *backend = sbatch_option_value(&options, "cbm-backend");
    if (status == 0 &&
        (words_append_to_json(&options, request->sbatch_options) < 0 ||
         (backend && json_object_set_new(request->options, "backend", json_string(backend)) < 0)))
        status = error_no_memory(error);
    words_free(&options);
    return status;
}

static int read_options(struct launch *launch, const struct dataset *dataset,
                        const struct arguments *arguments, struct error *error)
{
    struct request *request = &launch->request;
    launch->local = arguments_has(arguments, "local");
    launch->dry_run = arguments_has(arguments, "dry-run");
    request->options = json_object();
    request->sbatch_options = json_array();
    if (arguments_number(arguments, "cpus", 1, 1024, &request->cpus, error) < 0 ||
        arguments_number(arguments, "gpus", 0, 64, &request->gpus, error) < 0 ||
        arguments_number(arguments, "retries", 0, 100, &request->retries, error) < 0 ||
        arguments_number(arguments, "max-running", 1, MOST_ARCHIVES, &request->max_running, error) <
            0 ||
        workload_take_execution(request->options, arguments, error) < 0)
        return -1;
    const char *command = arguments_value(arguments, "after-ok");
    struct path folder;
    if (command &&
        (!text_is_utf8(command) || !getcwd(folder.text, PATH_MAX) || !text_is_utf8(folder.text)))
        return error_set(
            error, ERROR_USAGE,
            "--after-ok: the command and the current folder's path must be valid UTF-8");
    if (arguments->words_before_dashes == 0)
        return error_set(error, ERROR_USAGE, "the dataset's name must come before --");
    if (launch->local &&
        (request->gpus > 0 || arguments->word_count > arguments->words_before_dashes))
        return error_set(error, ERROR_USAGE, "--local takes neither --gpus nor options of sbatch");
    return launch->local ? 0 : read_sbatch_options(request, dataset, arguments, error);
}

static bool wants_cuda(const struct dataset *dataset, const struct request *request)
{
    const char *backend = workload_backend(&dataset->manifest, request->options);
    return backend && strcasecmp(backend, "cuda") == 0;
}

static void show_progress(const struct dataset *dataset, void *progress)
{
    struct overview overview = overview_of(dataset);
    progress_update(progress, 1 - (double)overview.active / (double)dataset->count, overview.bytes);
}

static int wait_for_end(struct dataset *dataset, struct error *error)
{
    struct progress progress;
    progress_start(&progress);
    int status = watch_dataset(dataset, 0.2, show_progress, &progress, error);
    progress_clear(&progress);
    if (status < 0)
        return -1;
    print_status(stdout, dataset);
    for (size_t i = 0; i < dataset->count; i++) {
        const char *cause = archive_cause(&dataset->archives[i]);
        if (state_is_settled(archive_state(&dataset->archives[i])))
            continue;
        if (!cause || cause_find(cause)->kind != CAUSE_IN_THE_INPUT)
            return EX_TEMPFAIL;
        status = EX_DATAERR;
    }
    return status;
}

static int set_after_ok(struct plan *plan, const char *command, struct error *error)
{
    struct path folder;
    json_decref(plan->after_ok);
    plan->after_ok =
        json_pack("{ss ss sO}", "command", command, "directory", getcwd(folder.text, PATH_MAX),
                  "sbatch_options", plan->sbatch_options);
    return plan->after_ok ? 0 : error_no_memory(error);
}

/* Returns -1, 0, or the exit code of a command that --after-ok has run here. */
static int follow_request(struct dataset *dataset, struct launch *launch, const char *after_ok,
                          struct error *error)
{
    bool has_work = launch->request.count > 0;
    struct plan *plan = &launch->plan;
    if (plan_add(plan, &launch->request, error) < 0 ||
        (after_ok && set_after_ok(plan, after_ok, error) < 0))
        return -1;
    if (launch->local)
        return launch_locally(dataset, plan, launch->dry_run, error);
    if (!has_work && !after_ok && (!plan->after_ok || dataset->follow_up_job > 0))
        return 0;
    int status =
        launch_on_slurm(dataset, plan, launch->dry_run ? LAUNCH_DRY_RUN : LAUNCH_NEWEST, error);
    /* The jobs are on their way whether or not the database hears of them now. */
    struct error later;
    if (!launch->dry_run && dataset_reconcile(dataset, RECONCILE_FILES, &later) < 0)
        program_say("the next status will catch up: %s", later.message);
    return status;
}

/* What a follow-up job has yet to submit keeps the options that it was given. What a cancelled one
 * has left must not start just because there will be a new one. */
static int respect_plan(const struct dataset *dataset, struct launch *launch,
                        const struct arguments *arguments, struct error *error)
{
    if (plan_load(&launch->plan, dataset->directory, error) < 0)
        return -1;
    if (launch->local || dataset->in_doubt)
        return 0;
    if (dataset->follow_up_job == 0) {
        plan_drop(&launch->plan, NULL, 0);
        return 0;
    }
    if (arguments_has(arguments, "only"))
        return 0;
    size_t picked = launch->request.count;
    if (retry_leave_to_plan(&launch->request, &launch->plan, error) < 0)
        return -1;
    if (launch->request.count < picked)
        program_say("%s: leaving %s to job %lld, which submits them when there is room",
                    dataset->name, text_count(picked - launch->request.count).text,
                    (long long)dataset->follow_up_job);
    return 0;
}

static int start(struct dataset *dataset, struct launch *launch, const struct arguments *arguments,
                 struct error *error)
{
    if (!arguments_has(arguments, "gpus") && wants_cuda(dataset, &launch->request))
        launch->request.gpus = 1;
    if (launch->request.gpus > 0 &&
        !workload_backend(&dataset->manifest, launch->request.options) &&
        json_object_set_new(launch->request.options, "backend", json_string("cuda")) < 0)
        return error_no_memory(error);
    estimate_request(dataset, &launch->request);
    int status = follow_request(dataset, launch, arguments_value(arguments, "after-ok"), error);
    dataset_release(dataset);
    bool wait = launch->local || arguments_has(arguments, "wait");
    return status == 0 && wait && !launch->dry_run ? wait_for_end(dataset, error) : status;
}

int launch_make_room(struct launch *launch, const struct dataset *dataset, struct error *error)
{
    launch->request.archives = calloc(dataset->count + 1, sizeof *launch->request.archives);
    return launch->request.archives ? 0 : error_no_memory(error);
}

void launch_pick(struct launch *launch, const struct dataset *dataset, size_t position)
{
    launch->request.archives[launch->request.count++] = dataset_next_attempt(dataset, position);
}

int choose_and_start(struct dataset *dataset, const struct arguments *arguments, chooser *choose,
                     struct error *error)
{
    struct launch launch = {0};
    int status = read_options(&launch, dataset, arguments, error);
    if (status == 0 && (status = choose(dataset, &launch, arguments, error)) == 0 &&
        (status = respect_plan(dataset, &launch, arguments, error)) == 0) {
        dataset_say_doubt(dataset);
        size_t active = overview_of(dataset).active;
        if (launch.request.count == 0 && active > 0)
            program_say("%s: nothing to submit; %s queued or running", dataset->name,
                        text_count(active).text);
        else if (launch.request.count == 0)
            program_say("%s: nothing to submit", dataset->name);
        status = start(dataset, &launch, arguments, error);
    }
    request_free(&launch.request);
    plan_free(&launch.plan);
    return status;
}
