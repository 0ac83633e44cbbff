#include "spank-plugin/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_FIELD = 8192,
    LONGEST_DATASET_NAME = 4 * 64,
    LONGEST_VARIABLE = 65536 /* Linux starts no program with one of twice that size */
};

const struct request_spec request_specs[REQUEST_FIELD_COUNT] = {
    [OPTION_DATASET] = {REQUEST_PREFIX "DATASET", "cbm-dataset", "NAME",
                        "Work on this dataset of cbmbatch: an array over the archives that are "
                        "not done, unless --array is given."},
    [OPTION_BACKEND] = {REQUEST_PREFIX "BACKEND", "cbm-backend", "B",
                        "auto, reference, cpu or cuda. cuda implies one GPU, and is the default "
                        "with a GPU."},
    [OPTION_GPUS] = {REQUEST_PREFIX "GPUS", "cbm-gpus", "N",
                     "Allocate N GPUs and as many " GPU_LICENSE " licences."},
    [OPTION_HARDWARE] = {REQUEST_PREFIX "HARDWARE", "cbm-hardware", "LIST",
                         "Allocate these boards and their node, as in W0F[0-47],W1F3."},
    [OPTION_SKIP_INIT] = {REQUEST_PREFIX "SKIP_INIT", "cbm-skip-init", NULL,
                          "Initialise no neighbour of the boards."},
    [OPTION_FORCE_INIT] = {REQUEST_PREFIX "FORCE_INIT", "cbm-force-init", NULL,
                           "Initialise all neighbours of the boards, also the clean ones."},
    [FOUND_DIRECTORY] = {.carrier = REQUEST_PREFIX "DIRECTORY"},
    [FOUND_ARRAY] = {.carrier = REQUEST_PREFIX "ARRAY"},
    [FOUND_PROBLEM] = {.carrier = REQUEST_PREFIX "PROBLEM"},
};

static const char *const backends[] = {"auto", "reference", "cpu", "cuda", NULL};

bool request_has_options(const struct request *request)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (request->fields[i])
            return true;
    return false;
}

int request_check_array(const struct request *request, struct error *error)
{
    const char *name = request->fields[OPTION_DATASET], *array = request->fields[FOUND_ARRAY];
    const char *problem = request->fields[FOUND_PROBLEM];
    if (!array) {
        error_set(error, ERROR_NO_ARRAY, "--cbm-dataset: cannot look up '%s': %.1000s", name,
                  problem ? problem : "the command did not look for it");
        return error_remedy(error, "try again later, or give --array and the output folder");
    }
    if (*array)
        return 0;
    return error_set(error, ERROR_NO_ARRAY,
                     "--cbm-dataset: nothing to do: all archives of '%s' are done or excluded",
                     name);
}

static int check_text(enum request_field field, const char *text, struct error *error)
{
    const struct request_spec *spec = &request_specs[field];
    const char *dashes = spec->option ? "--" : "";
    const char *name = spec->option ? spec->option : spec->carrier;
    if (strnlen(text, LONGEST_FIELD + 1) > LONGEST_FIELD)
        return error_set(error, ERROR_USAGE, "%s%s: longer than %d bytes", dashes, name,
                         LONGEST_FIELD);
    if (spec->value && !*text)
        return error_set(error, ERROR_USAGE, "%s%s needs a value", dashes, name);
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            return error_set(error, ERROR_USAGE, "%s%s holds a control character", dashes, name);
    return 0;
}

static int check_dataset(const char *name, struct error *error)
{
    if (name && (strchr(name, '/') || strlen(name) > LONGEST_DATASET_NAME ||
                 name[strlen(name) - 1] == ' ')) {
        error_set(error, ERROR_USAGE,
                  "--cbm-dataset: '%.100s' is not the name of a dataset of yours", name);
        return error_remedy(error, "'cbmbatch status' lists them");
    }
    return 0;
}

static int choose_backend(struct plan *plan, struct error *error)
{
    const char **backend = &plan->request.fields[OPTION_BACKEND];
    for (const char *const *known = backends; *backend && *known; known++)
        if (strcasecmp(*known, *backend) == 0) {
            *backend = *known;
            plan->gpus = strcmp(*known, "cuda") == 0;
            return 0;
        }
    if (!*backend)
        return 0;
    error_set(error, ERROR_USAGE, "--cbm-backend: unknown backend '%.100s'", *backend);
    return error_remedy(error, "choose auto, reference, cpu or cuda");
}

static int count_gpus(struct plan *plan, const struct inventory *inventory, struct error *error)
{
    const char *text = plan->request.fields[OPTION_GPUS];
    if (text && (text[strspn(text, "0123456789")] || !(plan->gpus = strtoul(text, NULL, 10))))
        return error_set(error, ERROR_USAGE,
                         "--cbm-gpus: the count must be a whole number from 1, not '%.100s'", text);
    int most = 0;
    for (size_t i = 0; i < inventory->node_count; i++)
        if (inventory->nodes[i].gpus > most)
            most = inventory->nodes[i].gpus;
    if (plan->gpus <= (unsigned long)most)
        return 0;
    if (!text)
        return error_set(error, ERROR_USAGE, "--cbm-backend=cuda: no node has a GPU");
    return error_set(error, ERROR_USAGE, "--cbm-gpus=%.100s: no node has more than %d GPUs", text,
                     most);
}

int plan_make(struct plan *plan, const struct request *request, const struct inventory *inventory,
              struct error *error)
{
    *plan = (struct plan){.request = *request};
    const char *const *fields = request->fields;
    for (enum request_field field = 0; field < REQUEST_FIELD_COUNT; field++)
        if (fields[field] && check_text(field, fields[field], error) < 0)
            return -1;
    if (fields[OPTION_SKIP_INIT] && fields[OPTION_FORCE_INIT])
        return error_set(error, ERROR_USAGE,
                         "--cbm-skip-init and --cbm-force-init exclude each other");
    plan->init = fields[OPTION_SKIP_INIT] ? "SKIP" : fields[OPTION_FORCE_INIT] ? "FORCE" : NULL;
    if (check_dataset(fields[OPTION_DATASET], error) < 0 || choose_backend(plan, error) < 0 ||
        count_gpus(plan, inventory, error) < 0)
        return -1;
    if (fields[OPTION_HARDWARE] &&
        board_set_add_range(&plan->boards, inventory, fields[OPTION_HARDWARE], error) < 0)
        return error_prefix(error, "--cbm-hardware");
    return 0;
}

int plan_variables(const struct plan *plan, const struct inventory *inventory,
                   char *variables[VARIABLE_COUNT], struct error *error)
{
    struct board_set neighbours = {0};
    if (!plan->request.fields[OPTION_SKIP_INIT])
        board_set_find_neighbours(&plan->boards, inventory, &neighbours);
    char *board_text = board_set_text(&plan->boards, inventory);
    char *neighbour_text = board_set_text(&neighbours, inventory);
    int status = board_text && neighbour_text ? 0 : error_no_memory(error);
    bool has_boards = status == 0 && *board_text;

    char gpus[24];
    snprintf(gpus, sizeof gpus, "%lu", plan->gpus);
    const char *const *fields = plan->request.fields, *backend = fields[OPTION_BACKEND];
    const char *values[VARIABLE_COUNT] = {
        [VARIABLE_DATASET] = fields[OPTION_DATASET],
        [VARIABLE_DATASET_DIR] = fields[FOUND_DIRECTORY],
        [VARIABLE_BACKEND] = !backend && plan->gpus ? "cuda" : backend,
        [VARIABLE_GPUS] = plan->gpus ? gpus : NULL,
        [VARIABLE_LICENSES] = has_boards ? board_text : NULL,
        [VARIABLE_NEIGHBOUR_LICENSES] = has_boards ? neighbour_text : NULL,
        [VARIABLE_INIT] = plan->init,
    };
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        variables[i] = NULL;
        if (values[i] && strlen(values[i]) > LONGEST_VARIABLE)
            status = error_set(error, ERROR_USAGE, "--cbm-hardware: %s would exceed %d bytes",
                               job_variable_names[i], LONGEST_VARIABLE);
        else if (values[i] && !(variables[i] = strdup(values[i])))
            status = error_no_memory(error);
    }
    free(neighbour_text);
    free(board_text);
    return status;
}
