#include "jobs/cbmbatch/commands/access.h"

#include "common/clock.h"
#include "common/program.h"

#include <string.h>

enum {
    QUIET_LOCK_TRIES = 40
};

static int check_access(const struct dataset *dataset, enum access access, struct error *error)
{
    if (access != ACCESS_READ && !dataset->is_mine)
        return error_set(error, ERROR_USAGE, "%s/%s: a colleague's dataset can only be read",
                         dataset->owner, dataset->name);
    if (access == ACCESS_CREATE || dataset->row.id != UNKNOWN)
        return 0;
    error_set(error, ERROR_MISSING_INPUT, "%s has no dataset %s", dataset->owner, dataset->name);
    return error_remedy(error, "'cbmbatch status' lists yours, and 'cbmbatch add' makes one");
}

int with_dataset(const struct arguments *arguments, enum access access, dataset_action *action,
                 struct error *error)
{
    if (arguments->word_count == 0)
        return error_set(error, ERROR_USAGE, "the dataset's name is missing");
    struct configuration configuration;
    struct dataset dataset = {.lock = -1};
    int status = -1;
    if (configuration_load(&configuration, NULL, error) == 0 &&
        dataset_open(&dataset, &configuration, arguments->words[0], error) == 0 &&
        check_access(&dataset, access, error) == 0)
        status = action(&dataset, arguments, error);
    dataset_close(&dataset);
    configuration_free(&configuration);
    return status;
}

int lock_dataset(struct dataset *dataset, const char *directory, struct error *error)
{
    for (int try = 0; dataset->lock < 0; try++) {
        bool wait = try == QUIET_LOCK_TRIES;
        if (wait)
            program_say("waiting for another command that works on %s", dataset->name);
        dataset->lock = record_lock(directory, wait, error);
        if (dataset->lock < 0 && (wait || error->kind != ERROR_TRY_AGAIN))
            return -1;
        if (dataset->lock < 0)
            clock_sleep(0.05);
    }
    return 0;
}

int lock_and_reconcile(struct dataset *dataset, enum reconcile_depth depth, struct error *error)
{
    if (lock_dataset(dataset, dataset->row.directory, error) == 0)
        return dataset_reconcile(dataset, depth, error);
    /* If the whole folder is gone, that is the better message. */
    struct error loading;
    if (dataset_reconcile(dataset, RECONCILE_FILES, &loading) < 0)
        *error = loading;
    return -1;
}

/* The database may have lost the dataset, or have another one of its name. */
static int reconnect(struct dataset *dataset, struct error *error)
{
    const struct dataset_row known = dataset->row;
    int status = dataset_connect(dataset, error);
    if (status == 0 &&
        (dataset->row.id == UNKNOWN || strcmp(dataset->row.manifest_id, known.manifest_id) != 0 ||
         !folders_are_same(dataset->row.directory, known.directory)))
        status = error_set(error, ERROR_MISSING_INPUT, "it does not know %s", known.directory);
    if (status < 0)
        dataset->row = known;
    return status;
}

int reconcile_despite_database(struct dataset *dataset, enum reconcile_depth depth,
                               struct error *error)
{
    if (reconnect(dataset, error) == 0 && dataset_reconcile(dataset, depth, error) == 0)
        return 0;
    const struct error reason = *error;
    database_close(dataset->database);
    dataset->database = NULL;
    if (dataset_reconcile(dataset, depth, error) < 0)
        return -1;
    program_say("going on without the database: %s", reason.message);
    return 0;
}

int look_at(struct dataset *dataset, struct error *error)
{
    /* A folder that cannot be written can still be looked at. */
    if (dataset->is_mine)
        lock_dataset(dataset, dataset->row.directory, error);
    int status = dataset_reconcile(dataset, RECONCILE_QUEUE, error);
    dataset_release(dataset);
    return status;
}

void say_doubt(const struct dataset *dataset)
{
    if (dataset->in_doubt)
        program_say("%s: states may be out of date: %s", dataset->name, dataset->doubt.message);
}
