/* cbmbatch migrate and import. */
#include "jobs/cbmbatch/commands/commands.h"

#include "jobs/cbmbatch/commands/status_view.h"
#include "jobs/cbmbatch/dataset/mirror.h"
#include "jobs/cbmbatch/dataset/names.h"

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

static int refuse_namesake(const struct dataset *dataset, struct error *error)
{
    struct path listed;
    struct manifest other = {0};
    bool is_taken = names_find(dataset->name, &listed) && !record_is_removed(listed.text) &&
                    manifest_load_one(&other, listed.text, 0, error) == 0 &&
                    strcmp(other.name, dataset->name) == 0 && strcmp(other.id, dataset->id) != 0;
    manifest_free(&other);
    if (!is_taken)
        return 0;
    error_set(error, ERROR_USAGE, "you have another dataset %s, in %s", dataset->name, listed.text);
    return error_remedy(error, "give that folder to 'cbmbatch remove'");
}

/* Name and rows change only after the whole folder has been read. */
static int import(struct dataset *dataset, struct error *error)
{
    dataset->naming = NAMED_BY_FOLDER;
    dataset->is_draft = true;
    if (refuse_namesake(dataset, error) < 0 || dataset_lock(dataset, error) < 0 ||
        dataset_reconcile(dataset, RECONCILE_QUEUE, error) < 0 ||
        mirror_rebuild(dataset, error) < 0)
        return -1;
    record_set_removed(dataset->directory, false);
    dataset_enter_name(dataset);
    print_status(stdout, dataset);
    dataset_say_doubt(dataset);
    return 0;
}

static int run_import(const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count != 1)
        return error_set(error, ERROR_USAGE, "import needs one output folder");
    struct configuration configuration = {0};
    struct dataset dataset = {.lock = -1};
    int status = -1;
    if (dataset_open_folder(&dataset, &configuration, arguments->words[0], error) == 0 &&
        configuration_load(&configuration, NULL, error) == 0)
        status = import(&dataset, error);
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
    .summary = "Make a dataset's name stand for this folder, and rebuild its rows",
    .details = "For a moved or copied folder, or a dataset that was removed.\n",
    .examples = "  cbmbatch import digis/2391\n",
    .run = run_import,
};
