/* cbmbatch submit and rerun: choose the archives to start, and wait for them if asked to. */
#include "jobs/commands/launch.h"

#include "common/progress.h"
#include "common/text.h"
#include "common/unpack_options.h"
#include "jobs/causes.h"
#include "jobs/commands/container.h"
#include "jobs/commands/workloads.h"
#include "jobs/overview.h"
#include "jobs/record/attempt_file.h"
#include "jobs/retry.h"
#include "jobs/sbatch_options.h"
#include "jobs/workload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    SAMPLE_TRIES = 3
};

static const struct option_spec submit_options[] = {
    {"cpus", "N", "CPUs for each task; the default is 4", 0},
    {"gpus", "N", "GPUs for each task", 0},
    {"retries", "N", "try an input up to N more times after a passing fault", 0},
    {"max-running", "N", "run at most N tasks at a time", 0},
    {"after-ok", "COMMAND", "run this shell command as a job once all is done or excluded", 0},
    {"wait", NULL, "return when all tasks have ended; exit 0 only if all is done or excluded", 0},
    {"local", NULL, "run the tasks here, one after the other, without Slurm", 0},
    {"dry-run", NULL, "show what would be submitted", 0},
    {0},
};

static const struct option_spec rerun_options[] = {
    {"only", "PATTERN", "only inputs with such a file name or path; may be repeated", 0},
    {"cause", "CAUSE", "only inputs with that cause, such as time_limit; may be repeated", 0},
    {"force", NULL, "also damaged inputs that are unchanged; with --only, also done and excluded",
     0},
    {0},
};

struct launch {
    bool local, dry_run;
    struct request request;
    struct plan plan;
};

static int read_sbatch_options(struct request *request, const struct dataset *dataset,
                               const struct arguments *arguments, struct error *error)
{
    struct words options = {0};
    words_add_paths(&options, &dataset->configuration->sbatch_options);
    for (size_t i = arguments->words_before_dashes; i < arguments->word_count; i++)
        words_add(&options, arguments->words[i]);
    int status = sbatch_check_options(&options, error);
    if (status == 0 && words_append_to_json(&options, request->sbatch_options) < 0)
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
        workload_take_options(request->options, arguments, unpack_execution_options, error) < 0)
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

/* For a dry run the folder may not exist yet. Negative if unknown. */
static double free_space(const char *directory)
{
    struct path folder = path_join(directory, ".");
    struct statvfs disk;
    for (char *slash; (slash = strrchr(folder.text, '/')); *slash = '\0') {
        slash[1] = '\0';
        if (statvfs(folder.text, &disk) == 0)
            return (double)disk.f_bavail * (double)disk.f_frsize;
    }
    return -1;
}

static void say_estimate(const struct dataset *dataset, const struct request *request)
{
    const struct manifest *manifest = &dataset->manifest;
    struct size_sample sample = {-1, -1};
    size_t tries = request->count < SAMPLE_TRIES ? request->count : SAMPLE_TRIES;
    for (size_t i = 0; i < tries && sample.output_per_input_byte <= 0; i++)
        sample = workload_sample(
            manifest,
            manifest->archives[request->archives[i * request->count / tries].position].path);
    double needed = 0, available = free_space(dataset->row.directory);
    if (sample.output_per_input_byte < 0 || available < 0)
        return;
    for (size_t i = 0; i < request->count; i++) {
        struct stat input;
        if (stat(manifest->archives[request->archives[i].position].path, &input) == 0)
            needed += workload_estimate(manifest, sample, input.st_size);
    }
    if (needed > available)
        program_say("warning: the output of about %s will not fit: %s has only %s free",
                    text_bytes(needed).text, dataset->row.directory, text_bytes(available).text);
    else
        program_say("%s: expecting about %s of output; %s are free", dataset->name,
                    text_bytes(needed).text, text_bytes(available).text);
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
    int status = follow(dataset, 0.2, show_progress, &progress, error);
    progress_clear(&progress);
    if (status < 0)
        return -1;
    report_text(stdout, dataset);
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
    if (plan_load(&launch->plan, dataset->row.directory, error) < 0)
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
    say_estimate(dataset, &launch->request);
    int status = follow_request(dataset, launch, arguments_value(arguments, "after-ok"), error);
    dataset_release(dataset);
    bool wait = launch->local || arguments_has(arguments, "wait");
    return status == 0 && wait && !launch->dry_run ? wait_for_end(dataset, error) : status;
}

static int make_room(struct launch *launch, const struct dataset *dataset, struct error *error)
{
    launch->request.archives = calloc(dataset->count + 1, sizeof *launch->request.archives);
    return launch->request.archives ? 0 : error_no_memory(error);
}

static void pick(struct launch *launch, const struct dataset *dataset, size_t position)
{
    launch->request.archives[launch->request.count++] = dataset_next_attempt(dataset, position);
}

static int choose_new(struct dataset *dataset, struct launch *launch,
                      const struct arguments *arguments, struct error *error)
{
    enum reconcile_depth depth = launch->local ? RECONCILE_ATTEMPTS : RECONCILE_QUEUE;
    if (add_to_dataset(dataset, arguments, depth, error) < 0 ||
        make_room(launch, dataset, error) < 0)
        return -1;
    for (size_t i = 0; i < dataset->count; i++) {
        enum state state = archive_state(&dataset->archives[i]);
        if ((state == STATE_PENDING || state == STATE_CANCELLED) &&
            archive_is_closed(&dataset->archives[i]))
            pick(launch, dataset, i);
    }
    size_t failed = overview_of(dataset).counts[STATE_FAILED];
    if (failed > 0)
        program_say("%s: leaving out %s failed %s%s; see: cbmbatch rerun %s", dataset->name,
                    text_count(failed).text, input_noun(dataset), text_plural(failed),
                    typed_name(dataset).text);
    return 0;
}

/* The change time also tells of a repair that kept the size and the modification time. */
static bool would_fail_again(const struct dataset *dataset, size_t position, bool allow_truncated)
{
    const struct attempt *latest = archive_latest(&dataset->archives[position]);
    struct stat input;
    return latest && cause_find(latest->cause)->kind == CAUSE_IN_THE_INPUT &&
           !(allow_truncated && strcmp(latest->cause, CAUSE_TRUNCATED) == 0) &&
           stat(dataset->manifest.archives[position].path, &input) == 0 &&
           input.st_size == latest->input_size &&
           file_changed_ns(&input) == latest->input_changed_ns;
}

/* A cause that neither the table nor an archive has is a typing error. */
static int narrow_to_causes(const struct dataset *dataset, const struct arguments *arguments,
                            bool *selected, struct error *error)
{
    struct words wanted = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < arguments->option_count; i++) {
        const char *name = arguments->options[i].value;
        if (strcmp(arguments->options[i].spec->name, "cause") != 0)
            continue;
        bool known = cause_find(name)->name;
        for (size_t k = 0; !known && k < dataset->count; k++) {
            const char *cause = archive_cause(&dataset->archives[k]);
            known = cause && strcmp(cause, name) == 0;
        }
        words_add(&wanted, name);
        if (!known) {
            error_set(error, ERROR_USAGE, "--cause: there is no cause '%s'", name);
            status = error_remedy(error, "'cbmbatch status %s' names those of its inputs",
                                  typed_name(dataset).text);
        }
    }
    if (wanted.failed)
        status = error_no_memory(error);
    for (size_t i = 0; status == 0 && wanted.count > 0 && i < dataset->count; i++) {
        const char *cause = archive_cause(&dataset->archives[i]);
        selected[i] &= cause && words_has(&wanted, cause);
    }
    words_free(&wanted);
    return status;
}

static int pick_again(struct dataset *dataset, struct launch *launch,
                      const struct arguments *arguments, const bool *selected, struct error *error)
{
    bool force = arguments_has(arguments, "force"), named = arguments_has(arguments, "only");
    size_t hopeless = 0, settled = 0;
    for (size_t i = 0; i < dataset->count; i++) {
        struct archive *archive = &dataset->archives[i];
        if (!selected[i] || !archive_is_closed(archive))
            continue;
        if (state_is_settled(archive_state(archive)) && !(force && named)) {
            settled++;
        } else if (!force &&
                   would_fail_again(dataset, i, arguments_has(arguments, "allow-truncated"))) {
            hopeless++;
        } else {
            if (archive->excluded && !launch->dry_run &&
                exclusion_set(dataset->row.directory, (int64_t)i, false, error) < 0)
                return -1;
            archive->excluded = false;
            pick(launch, dataset, i);
        }
    }
    if (hopeless > 0)
        program_say("%s: skipping %s %s has not changed; 'cbmbatch status %s' says what helps, and "
                    "--force tries anyway",
                    dataset->name, count_inputs(dataset, hopeless).text,
                    dataset->manifest.description ? "that the program refused, since the file"
                                                  : "whose damaged input",
                    typed_name(dataset).text);
    if (settled > 0 && launch->request.count == 0 && (named || force))
        program_say(
            "what is done or excluded runs again only with both --only PATTERN and --force");
    return 0;
}

static int choose_again(struct dataset *dataset, struct launch *launch,
                        const struct arguments *arguments, struct error *error)
{
    if (arguments->words_before_dashes > 1) {
        error_set(error, ERROR_USAGE, "unexpected argument '%s'", arguments->words[1]);
        return error_remedy(error, "choose inputs with --only 'PATTERN', in quotes");
    }
    if (arguments_has(arguments, "sweep"))
        return error_set(error, ERROR_USAGE, "rerun adds no jobs; 'cbmbatch submit' takes --sweep");
    if (arguments_has(arguments, "allow-truncated") &&
        json_object_set_new(launch->request.options, "allow-truncated", json_true()) < 0)
        return error_no_memory(error);
    char *warnings = NULL;
    bool *selected = NULL;
    int status = -1;
    if (lock_and_reconcile(dataset, launch->local ? RECONCILE_ATTEMPTS : RECONCILE_QUEUE, error) ==
            0 &&
        renew_paths(dataset, !launch->dry_run, error) == 0 &&
        refuse_other_settings(dataset, arguments, "allow-truncated", error) == 0 &&
        take_container(dataset, arguments, !launch->dry_run, error) == 0 &&
        workload_check(&dataset->manifest, launch->request.options, dataset->count, &warnings,
                       error) == 0 &&
        make_room(launch, dataset, error) == 0 &&
        (selected = select_archives(dataset, arguments, false, error)) &&
        narrow_to_causes(dataset, arguments, selected, error) == 0)
        status = pick_again(dataset, launch, arguments, selected, error);
    free(selected);
    free(warnings);
    return status;
}

static int choose_and_start(struct dataset *dataset, const struct arguments *arguments,
                            int (*choose)(struct dataset *, struct launch *,
                                          const struct arguments *, struct error *),
                            struct error *error)
{
    struct launch launch = {0};
    int status = read_options(&launch, dataset, arguments, error);
    if (status == 0 && (status = choose(dataset, &launch, arguments, error)) == 0 &&
        (status = respect_plan(dataset, &launch, arguments, error)) == 0) {
        say_doubt(dataset);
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

static int submit(struct dataset *dataset, const struct arguments *arguments, struct error *error)
{
    return choose_and_start(dataset, arguments, choose_new, error);
}

static int rerun(struct dataset *dataset, const struct arguments *arguments, struct error *error)
{
    return choose_and_start(dataset, arguments, choose_again, error);
}

static int run_submit(const struct arguments *arguments, struct error *error)
{
    return with_dataset(arguments, ACCESS_CREATE, submit, error);
}

static int run_rerun(const struct arguments *arguments, struct error *error)
{
    return with_dataset(arguments, ACCESS_CHANGE, rerun, error);
}

const struct command submit_command = {
    .name = "submit",
    .usage = "NAME [INPUT... --output DIR --readout CABLING] [OPTIONS] [-- SBATCH OPTIONS]",
    .summary = "Start the pending inputs, as a Slurm array with one task each",
    .details = "With INPUT it first does what 'add' does. Cancelled inputs start again too.\n",
    .examples = "  cbmbatch submit run2391 /data/2391 --output digis/2391 --readout mcbm2022\n"
                "  cbmbatch submit run2391 --cpus 8 --wait -- --partition=long --time=30\n",
    .options = {submit_options, add_options, unpack_setting_options, unpack_execution_options,
                described_options},
    .run = run_submit,
};

const struct command rerun_command = {
    .name = "rerun",
    .usage = "NAME [--only PATTERN] [--cause CAUSE] [--force] [OPTIONS] [-- SBATCH OPTIONS]",
    .summary = "Start what is neither done, excluded nor in the queue",
    .details = "The settings are frozen; only --allow-truncated may be added.\n",
    .examples = "  cbmbatch rerun run2391\n"
                "  cbmbatch rerun run2391 --only '*_0007.tsa' --allow-truncated\n"
                "  cbmbatch rerun run2391 --cause time_limit -- --time=120\n",
    .options = {rerun_options, submit_options, add_options, unpack_setting_options,
                unpack_execution_options, described_options},
    .run = run_rerun,
};
