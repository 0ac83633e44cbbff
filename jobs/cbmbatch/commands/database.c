/* cbmbatch migrate and import. */
#include "jobs/cbmbatch/commands/commands.h"

#include "jobs/cbmbatch/commands/status_view.h"
#include "jobs/cbmbatch/commands/wording.h"

#include <string.h>

static int run_migrate(const struct arguments *arguments, struct error *error)
{
    if (refuse_words_after(arguments, 0, error) < 0)
        return -1;
    struct configuration configuration;
    int before, after, status = configuration_load(&configuration, NULL, error);
    if (status == 0 && (status = database_migrate(&configuration, &before, &after, error)) == 0)
        program_say("the database %s %s schema version %d", configuration.database,
                    before == after ? "already has" : "now has", after);
    configuration_free(&configuration);
    return status;
}

static int rebuild(struct dataset *dataset, const char *directory, struct error *error)
{
    if (lock_dataset(dataset, directory, error) < 0)
        return -1;
    if (dataset->row.id != UNKNOWN) {
        if (strcmp(dataset->row.manifest_id, dataset->manifest.id) != 0) {
            error_set(error, ERROR_USAGE, "you have another dataset %s, in %s", dataset->name,
                      dataset->row.directory);
            return error_remedy(error, "cbmbatch remove %s", typed_name(dataset).text);
        }
        if (index_remove_dataset(dataset->database, dataset->row.id, error) < 0)
            return -1;
    }
    if (dataset_register(dataset, directory, error) < 0 ||
        dataset_reconcile(dataset, RECONCILE_QUEUE, error) < 0)
        return -1;
    print_status(stdout, dataset);
    say_doubt(dataset);
    return 0;
}

static int run_import(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "import needs one output folder");
    struct path directory;
    struct configuration configuration = {0};
    struct dataset dataset = {.lock = -1};
    int status = -1;
    if (output_folder_resolve(arguments->words[0], &directory, error) == 0 &&
        dataset_open_folder(&dataset, &configuration, directory.text, error) == 0 &&
        configuration_load(&configuration, NULL, error) == 0 &&
        dataset_connect(&dataset, error) == 0)
        status = rebuild(&dataset, directory.text, error);
    dataset_close(&dataset);
    configuration_free(&configuration);
    return status;
}

const struct command migrate_command = {
    .name = "migrate",
    .usage = "",
    .summary = "Create the database's tables, or bring them up to date",
    .examples = "  CBM_CONFIG=admin.cfg cbmbatch migrate\n",
    .run = run_migrate,
};

const struct command import_command = {
    .name = "import",
    .usage = "DIR",
    .summary = "Rebuild a dataset's rows from its output folder",
    .details = "For a lost database, a moved folder, or a dataset that was removed.\n",
    .examples = "  cbmbatch import digis/2391\n",
    .run = run_import,
};
