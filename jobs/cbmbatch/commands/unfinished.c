/* cbmbatch unfinished. The SPANK plugin asks this, so that it shares the rule for a state. */
#include "jobs/cbmbatch/commands/commands.h"

/* It takes no lock and asks neither Slurm nor the database for a state, since the caller is an
 * sbatch that may itself run under that lock. */
static int print_unfinished(struct dataset *dataset, const struct arguments *arguments,
                            struct error *error)
{
    dataset->is_draft = true;
    if (refuse_words_after(arguments, 1, error) < 0 ||
        dataset_reconcile(dataset, RECONCILE_FILES, error) < 0)
        return -1;
    puts(dataset->directory);
    for (size_t i = 0; i < dataset->count; i++)
        if (!state_is_settled(archive_state(&dataset->archives[i])))
            printf("%zu\n", i);
    return 0;
}

static int run_unfinished(const struct arguments *arguments, struct error *error)
{
    return with_dataset(arguments, ACCESS_CHANGE, print_unfinished, error);
}

const struct command unfinished_command = {
    .name = "unfinished",
    .usage = "NAME",
    .summary = "Print the output folder, then the positions that are not done (for the plugin)",
    .details = "Excluded inputs are left out. It changes nothing.\n",
    .examples = "  cbmbatch unfinished run2391\n",
    .run = run_unfinished,
};
