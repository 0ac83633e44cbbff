/* cbmbatch remove. */
#include "jobs/cbmbatch/commands/commands.h"

#include "common/text.h"
#include "jobs/cbmbatch/commands/wording.h"
#include "jobs/cbmbatch/dataset/overview.h"

static int forget(struct dataset *dataset, const struct arguments *arguments, struct error *error)
{
    (void)arguments;
    /* A dataset whose folder is gone or damaged must be removable too. */
    lock_dataset(dataset, dataset->row.directory, error);
    bool readable = dataset_reconcile(dataset, RECONCILE_QUEUE, error) == 0;
    size_t active = readable ? overview_of(dataset).active + dataset->planned : 0;
    if (active > 0) {
        error_set(error, ERROR_TRY_AGAIN, "%s still has %s queued, running or planned",
                  dataset->name, text_count(active).text);
        return error_remedy(error, "stop them first: cbmbatch cancel %s", typed_name(dataset).text);
    }
    if (index_remove_dataset(dataset->database, dataset->row.id, error) < 0)
        return -1;
    program_say("%s: removed from the database; no file in %s was touched", dataset->name,
                dataset->row.directory);
    return 0;
}

static int run_remove(const struct arguments *arguments, struct error *error)
{
    if (refuse_words_after(arguments, 1, error) < 0)
        return -1;
    return with_dataset(arguments, ACCESS_CHANGE, forget, error);
}

const struct command remove_command = {
    .name = "remove",
    .usage = "NAME",
    .summary = "Take a dataset out of the database; its files stay",
    .examples = "  cbmbatch remove run2391\n",
    .run = run_remove,
};
