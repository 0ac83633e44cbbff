#include "jobs/cbmbatch/commands/workloads.h"

#include "common/unpack_options.h"
#include "jobs/cbmbatch/workload/description.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_OPTIONS = 512,
    NAME_ROOM = 48
};

struct option_spec described_options[MOST_OPTIONS + 1];

static const struct option_spec *find_in(const struct option_spec *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->name ? table : NULL;
}

/* One command line serves all workloads, so a name must mean the same kind of thing in each. */
static int learn_option(const char *option, size_t *count, struct error *error)
{
    static char names[MOST_OPTIONS][NAME_ROOM];
    if (*count == MOST_OPTIONS)
        return error_set(error, ERROR_CONFIGURATION, "more than %d options", MOST_OPTIONS);
    char *name = names[*count];
    snprintf(name, NAME_ROOM, "%.*s", (int)strcspn(option, "="), option);
    bool has_value = strchr(option, '=');
    for (size_t i = 0; i < COMMAND_MAX_TABLES && rerun_command.options[i]; i++) {
        const struct option_spec *table = rerun_command.options[i], *known = find_in(table, name);
        bool is_shared = table == described_options || table == unpack_setting_options;
        if (known && !is_shared)
            return error_set(error, ERROR_CONFIGURATION, "--%s is an option of cbmbatch", name);
        if (known && has_value != (known->value != NULL))
            return error_set(error, ERROR_CONFIGURATION, "--%s takes %s value in another workload",
                             name, has_value ? "no" : "a");
        if (known)
            return 0;
    }
    described_options[(*count)++] = (struct option_spec){name, .value = has_value ? "VALUE" : NULL};
    return 0;
}

static int learn_options(const json_t *description, size_t *count, struct error *error)
{
    const char *option;
    for (size_t i = 0; (option = description_item(description, "options", i)); i++)
        if (learn_option(option, count, error) < 0)
            return -1;
    for (size_t i = 0; (option = description_item(description, "execution", i)); i++)
        if (!find_in(unpack_execution_options, option))
            return error_set(error, ERROR_CONFIGURATION, "execution cannot hand on --%s", option);
    return 0;
}

int workloads_learn_options(struct error *error)
{
    /* Without any configuration --help must still work; the command itself says what is missing. */
    struct configuration configuration;
    bool is_loaded = configuration_load(&configuration, NULL, error) == 0;
    bool is_faulty = !is_loaded && access(configuration.path, F_OK) == 0;
    json_t *all = is_faulty ? NULL : descriptions_load(is_loaded ? &configuration : NULL, error);
    int status = all ? 0 : -1;
    size_t count = 0;
    const char *name;
    json_t *description;
    json_object_foreach (all, name, description)
        if (status == 0 && learn_options(description, &count, error) < 0)
            status = error_prefix(error, "%s: workload %s", configuration.path, name);
    json_decref(all);
    configuration_free(&configuration);
    return status;
}

int workloads_choose(const struct configuration *configuration, const struct arguments *arguments,
                     json_t **description, struct error *error)
{
    json_t *all = descriptions_load(configuration, error);
    if (!all)
        return -1;
    struct words names = {0};
    words_add(&names, DEFAULT_WORKLOAD);
    const char *name;
    json_t *described;
    json_object_foreach (all, name, described)
        words_add(&names, name);
    int choice = 0;
    int status = names.failed ? error_no_memory(error)
                              : arguments_choice(arguments, "workload",
                                                 (const char *const *)names.items, &choice, error);
    *description = choice > 0 ? json_incref(json_object_get(all, names.items[choice])) : NULL;
    words_free(&names);
    json_decref(all);
    return status;
}

static bool is_foreign(const json_t *description, const char *name)
{
    if (strcmp(name, "sweep") == 0)
        return !json_is_true(json_object_get(description, "job_files"));
    if (!description)
        return find_in(described_options, name);
    /* --backend also tells what to ask of Slurm. */
    if (find_in(unpack_execution_options, name))
        return strcmp(name, "backend") != 0 && !description_lists(description, "execution", name);
    return (find_in(described_options, name) || find_in(unpack_setting_options, name)) &&
           !description_option(description, name);
}

int refuse_foreign_options(const json_t *description, const struct arguments *arguments,
                           struct error *error)
{
    for (size_t i = 0; i < arguments->option_count; i++) {
        const char *name = arguments->options[i].spec->name;
        if (is_foreign(description, name)) {
            error_set(error, ERROR_USAGE, "the workload %s has no option --%s",
                      description ? description_text(description, "name") : DEFAULT_WORKLOAD, name);
            return error_remedy(error, "leave it out, or give a new dataset another --workload");
        }
    }
    return 0;
}
