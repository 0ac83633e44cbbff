#include "jobs/cbmbatch/task/task_database.h"

#include "db/index.h"

#include <string.h>

enum {
    DATABASE_SECONDS = 2
};

/* The rows may be those of another dataset of this name, or of another copy of the folder. */
static int report_attempt(struct database *database, const char *directory,
                          const struct manifest *manifest, const struct attempt *attempt,
                          struct error *error)
{
    struct dataset_row row;
    if (index_find_dataset(database, manifest->owner, manifest->name, &row, error) < 0)
        return -1;
    if (row.id == UNKNOWN || strcmp(row.manifest_id, manifest->id) != 0 ||
        !folders_are_same(row.directory, directory))
        return 0;
    return index_report_attempt(database, row.id, attempt, error);
}

int task_tell_database(const char *directory, const struct manifest *manifest,
                       const struct attempt *attempt, struct error *error)
{
    struct configuration configuration;
    struct database *database = NULL;
    int status = -1;
    if (configuration_load(&configuration, manifest->configuration, error) == 0 &&
        (database = database_open_patiently(&configuration, DATABASE_SECONDS, error)))
        status = report_attempt(database, directory, manifest, attempt, error);
    database_close(database);
    configuration_free(&configuration);
    return status;
}
