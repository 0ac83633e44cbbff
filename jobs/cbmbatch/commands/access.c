#include "jobs/cbmbatch/commands/access.h"

int with_dataset(const struct arguments *arguments, enum access access, dataset_action *action,
                 struct error *error)
{
    if (arguments->word_count == 0)
        return error_set(error, ERROR_USAGE, "the dataset's name is missing");
    struct configuration configuration;
    struct dataset dataset = {.lock = -1};
    bool may_be_new = access == ACCESS_CREATE && arguments_has(arguments, "output");
    int status = configuration_load(&configuration, NULL, error);
    if (status == 0)
        status = dataset_open(&dataset, &configuration, arguments->words[0], may_be_new, error);
    if (status < 0 && access == ACCESS_CREATE && error->kind == ERROR_MISSING_INPUT &&
        dataset.is_mine && arguments->words_before_dashes > 1)
        error_set(error, ERROR_USAGE, "the new dataset %s needs --output DIR", dataset.name);
    if (status == 0 && !dataset.exists && !dataset.is_mine)
        status = error_set(error, ERROR_USAGE, "the name of a new dataset has no slash, unlike %s",
                           arguments->words[0]);
    if (status == 0 && access != ACCESS_READ && !dataset.is_mine)
        status = error_set(error, ERROR_USAGE, "%s/%s: a colleague's dataset can only be read",
                           dataset.owner, dataset.name);
    if (status == 0)
        status = action(&dataset, arguments, error);
    dataset_close(&dataset);
    configuration_free(&configuration);
    return status;
}
