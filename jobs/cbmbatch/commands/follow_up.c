/* cbmbatch follow-up: what the two jobs of jobs/cbmbatch/dataset/follow_up.h run. */
#include "jobs/cbmbatch/submit/launch.h"

#include "jobs/cbmbatch/commands/status_view.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/process.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_TRIES = 7 /* with pauses that double, within the job's ten minutes */
};

static const struct option_spec follow_up_options[] = {
    {"after-ok", NULL, "run the command of --after-ok instead, if all is done or excluded", 0},
    {0},
};

static int run_command(const struct dataset *dataset, const json_t *after_ok, struct error *error)
{
    const char *folder = json_string_value(json_object_get(after_ok, "directory"));
    if (chdir(folder) != 0)
        return error_errno(error, ERROR_MISSING_INPUT, "cannot run the command of --after-ok in %s",
                           folder);
    setenv("CBM_DATASET", dataset->name, 1);
    setenv("CBM_DATASET_DIR", dataset->directory, 1);
    struct words command = {0};
    WORDS_ADD(&command, "/bin/sh", "-c", json_string_value(json_object_get(after_ok, "command")));
    int exit_code = process_run_attached(&command, error);
    words_free(&command);
    if (exit_code > 0)
        program_say("%s: the command of --after-ok ended with exit code %d", dataset->name,
                    exit_code);
    return exit_code;
}

int run_after_ok(struct dataset *dataset, struct error *error)
{
    struct plan plan;
    int status = plan_load(&plan, dataset->directory, error);
    if (status == 0 && plan.after_ok && overview_of(dataset).unsettled == 0) {
        /* Whoever takes it out of the plan runs it, and so it runs once. */
        json_t *after_ok = plan.after_ok;
        plan.after_ok = NULL;
        status = plan_save(&plan, dataset->directory, error);
        dataset_release(dataset);
        if (status == 0)
            status = run_command(dataset, after_ok, error);
        json_decref(after_ok);
    }
    plan_free(&plan);
    return status;
}

static int follow_plan(struct dataset *dataset, bool after_ok, struct error *error)
{
    struct plan plan = {0};
    int status = -1;
    if (dataset_lock(dataset, error) == 0 && plan_load(&plan, dataset->directory, error) == 0) {
        /* Under --export=NONE, Slurm's own commands might not be found. */
        if (json_is_string(plan.search_path))
            setenv("PATH", json_string_value(plan.search_path), 1);
        status = dataset_reconcile(dataset, RECONCILE_QUEUE, error);
    }
    if (status == 0 && dataset->in_doubt) {
        *error = dataset->doubt;
        status = -1;
    }
    if (status == 0 && after_ok) {
        status = run_after_ok(dataset, error);
    } else if (status == 0) {
        print_status_line(stdout, dataset, 0);
        if ((status = launch_on_slurm(dataset, &plan, LAUNCH_FOLLOW_UP, error)) == 0)
            status = dataset_reconcile(dataset, RECONCILE_FILES, error);
    }
    plan_free(&plan);
    dataset_release(dataset);
    return status;
}

/* No one is watching, so a controller or a file system that is away for a moment is waited for. */
static int follow_plan_patiently(struct dataset *dataset, bool after_ok, struct error *error)
{
    for (unsigned try = 1;; try++) {
        int status = follow_plan(dataset, after_ok, error);
        if (status >= 0 || try == MOST_TRIES || error->kind == ERROR_MISSING_INPUT ||
            error->kind == ERROR_DAMAGED || error->kind == ERROR_CONFIGURATION)
            return status;
        program_say("%s; trying again", error->message);
        sleep(1U << try);
    }
}

static int run_follow_up(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "follow-up needs one output folder");
    struct path directory;
    struct configuration configuration = {0};
    struct dataset dataset = {.lock = -1};
    int status = -1;
    if (output_folder_resolve(arguments->words[0], &directory, error) == 0 &&
        dataset_open_folder(&dataset, &configuration, directory.text, error) == 0) {
        /* For the plugin in sbatch, and for the command of --after-ok. */
        setenv("CBM_CONFIG", dataset.manifest.configuration, 1);
        if (configuration_load(&configuration, NULL, error) < 0)
            program_say("%s", error->message);
        status = follow_plan_patiently(&dataset, arguments_has(arguments, "after-ok"), error);
    }
    dataset_close(&dataset);
    configuration_free(&configuration);
    return status;
}

const struct command follow_up_command = {
    .name = "follow-up",
    .usage = "DIR [--after-ok]",
    .summary = "Reconcile, and submit the rest and the retries (for the job behind the arrays)",
    .details = "It needs only the output folder, and updates the database if it reaches it.\n",
    .examples = "  cbmbatch follow-up digis/2391\n",
    .options = {follow_up_options},
    .run = run_follow_up,
};
