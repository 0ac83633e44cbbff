#include "jobs/cbmbatch/submit/after_ok.h"

#include "common/program.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/process.h"
#include "jobs/cbmbatch/record/plan.h"

#include <stdlib.h>
#include <unistd.h>

static int run_command(const struct dataset *dataset, const json_t *after_ok, struct error *error)
{
    const char *folder = text_at(after_ok, "directory");
    if (chdir(folder) != 0)
        return error_errno(error, ERROR_MISSING_INPUT, "cannot run the command of --after-ok in %s",
                           folder);
    setenv("CBM_DATASET", dataset->name, 1);
    setenv("CBM_DATASET_DIR", dataset->directory, 1);
    struct words command = {0};
    WORDS_ADD(&command, "/bin/sh", "-c", text_at(after_ok, "command"));
    int exit_code = process_run_attached(&command, error);
    words_free(&command);
    if (exit_code > 0)
        program_say("%s: the command of --after-ok ended with exit code %d", dataset->name,
                    exit_code);
    return exit_code;
}

int after_ok_run(struct dataset *dataset, struct error *error)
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
