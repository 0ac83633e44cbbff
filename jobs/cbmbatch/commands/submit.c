/* cbmbatch submit. */
#include "jobs/cbmbatch/submit/start.h"

#include "common/text.h"
#include "jobs/cbmbatch/commands/add.h"
#include "jobs/cbmbatch/dataset/overview.h"
#include "jobs/cbmbatch/dataset/wording.h"
#include "jobs/cbmbatch/workload/options.h"

static int choose_new(struct dataset *dataset, struct launch *launch,
                      const struct arguments *arguments, struct error *error)
{
    enum reconcile_depth depth = launch->local ? RECONCILE_ATTEMPTS : RECONCILE_QUEUE;
    if (add_to_dataset(dataset, arguments, depth, error) < 0 ||
        launch_make_room(launch, dataset, error) < 0)
        return -1;
    for (size_t i = 0; i < dataset->count; i++) {
        enum state state = archive_state(&dataset->archives[i]);
        if ((state == STATE_PENDING || state == STATE_CANCELLED) &&
            archive_is_closed(&dataset->archives[i]))
            launch_pick(launch, dataset, i);
    }
    size_t failed = overview_of(dataset).counts[STATE_FAILED];
    if (failed > 0)
        program_say("%s: leaving out %s failed %s%s; see: cbmbatch rerun %s", dataset->name,
                    text_count(failed).text, input_noun(dataset), text_plural(failed),
                    typed_name(dataset).text);
    return 0;
}

static int submit(struct dataset *dataset, const struct arguments *arguments, struct error *error)
{
    return choose_and_start(dataset, arguments, choose_new, error);
}

static int run_submit(const struct arguments *arguments, struct error *error)
{
    return with_dataset(arguments, ACCESS_CREATE, submit, error);
}

const struct command submit_command = {
    .name = "submit",
    .usage = "NAME [INPUT... --output DIR --readout CABLING] [OPTIONS] [-- SBATCH OPTIONS]",
    .summary = "Start the pending inputs, as a Slurm array with one task each",
    .details = "With INPUT it first does what 'add' does. Cancelled inputs start again too.\n",
    .examples = "  cbmbatch submit run2391 /data/2391 --output digis/2391 --readout mcbm2022\n"
                "  cbmbatch submit run2391 --cpus 8 --wait -- --partition=long --time=30\n",
    .options = {start_options, add_options, setting_options, execution_options},
    .passes_options_to = "sbatch",
    .run = run_submit,
};
