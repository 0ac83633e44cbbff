/* cbmbatch licenses. */
#include "jobs/cbmbatch/commands/licenses.h"

#include "common/cluster/site.h"
#include "common/text.h"
#include "db/licenses.h"
#include "jobs/cbmbatch/commands/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SECONDS_FOR_DATABASE = 30
};

static int devices_make(struct devices *devices, const struct inventory *inventory,
                        struct error *error)
{
    size_t count = inventory->board_count;
    for (size_t i = 0; i < inventory->node_count; i++)
        count += (size_t)inventory->nodes[i].gpus;
    *devices = (struct devices){inventory, calloc(count + 1, sizeof *devices->items), count,
                                calloc(inventory->node_count + 1, sizeof *devices->first_gpu)};
    if (!devices->items || !devices->first_gpu)
        return error_no_memory(error);
    struct device *device = devices->items;
    for (size_t i = 0; i < inventory->board_count; i++, device++) {
        const struct board *board = &inventory->boards[i];
        *device = (struct device){.node = inventory->nodes[board->node].entry.name,
                                  .board = board,
                                  .init_time = LICENSE_DIRTY};
        snprintf(device->license.text, sizeof device->license.text, "%s", board->entry.name);
    }
    for (size_t i = 0; i < inventory->node_count; i++) {
        const char *node = inventory->nodes[i].entry.name;
        devices->first_gpu[i] = (size_t)(device - devices->items);
        for (int k = 0; k < inventory->nodes[i].gpus; k++)
            *device++ = (struct device){.license = inventory_gpu_name(node, (unsigned)k),
                                        .node = node,
                                        .init_time = LICENSE_DIRTY};
    }
    return 0;
}

struct device *devices_find(const struct devices *devices, const char *license)
{
    const struct inventory *inventory = devices->inventory;
    const struct board *board = inventory_find_board(inventory, license);
    if (board)
        return &devices->items[board - inventory->boards];
    char name[LONGEST_RANGE_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(license, ":"), license);
    const struct inventory_node *node = inventory_find_node(inventory, name);
    for (int i = 0; node && i < node->gpus; i++) {
        struct device *gpu = devices->items + devices->first_gpu[node - inventory->nodes] + i;
        if (strcmp(gpu->license.text, license) == 0)
            return gpu;
    }
    return NULL;
}

static void take_clean(const char *license, int64_t init_time, void *devices)
{
    struct device *device = devices_find(devices, license);
    if (device && strcmp(device->license.text, license) == 0)
        device->init_time = init_time;
}

/* What a job holds is in use, even if the node could not tell the database. */
static bool is_clean(const struct device *device)
{
    return device->init_time != LICENSE_DIRTY && device->holding == FREE;
}

static struct short_text init_time_text(const struct device *device)
{
    struct short_text text = {"-"};
    struct tm utc;
    if (is_clean(device) && gmtime_r(&(time_t){device->init_time / 1000}, &utc))
        strftime(text.text, sizeof text.text, "%FT%TZ", &utc);
    return text;
}

static void print_table(const struct devices *devices)
{
    static const char *const without_job[] = {
        [FREE] = "-", [PERHAPS_HELD] = "perhaps a hidden job", [HELD] = "a hidden job"};
    size_t license_width = strlen("LICENSE"), node_width = strlen("NODE");
    for (const struct device *at = devices->items; at < devices->items + devices->count; at++) {
        if (strlen(at->license.text) > license_width)
            license_width = strlen(at->license.text);
        if (strlen(at->node) > node_width)
            node_width = strlen(at->node);
    }
#define ROW "%-*s  %-*s  %-6s  %-20s  "
    printf(ROW "HOLDER\n", (int)license_width, "LICENSE", (int)node_width, "NODE", "STATUS",
           "INIT_TIME");
    for (const struct device *at = devices->items; at < devices->items + devices->count; at++) {
        printf(ROW, (int)license_width, at->license.text, (int)node_width, at->node,
               is_clean(at) ? "CLEAN" : "DIRTY", init_time_text(at).text);
        if (at->job)
            printf("job %" PRIu64 " of %s\n", at->job, at->user);
        else
            puts(without_job[at->holding]);
    }
}

static int print_json(const struct devices *devices, struct error *error)
{
    json_t *list = json_array();
    int status = 0;
    for (const struct device *at = devices->items; at < devices->items + devices->count; at++) {
        struct short_text time = init_time_text(at);
        const char *address = at->board && at->board->address[0] ? at->board->address : NULL;
        json_t *held =
            at->holding == PERHAPS_HELD ? json_null() : json_boolean(at->holding == HELD);
        status |= json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:s?, s:s, s:s?, s:o, s:o?, s:s?}", "license",
                            at->license.text, "kind", at->board ? "board" : "gpu", "node", at->node,
                            "address", address, "status", is_clean(at) ? "CLEAN" : "DIRTY",
                            "init_time", is_clean(at) ? time.text : NULL, "held", held, "job",
                            at->job ? json_integer((json_int_t)at->job) : NULL, "user",
                            at->job ? at->user : NULL));
    }
    if (status == 0) {
        json_dumpf(list, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    json_decref(list);
    return status == 0 ? 0 : error_no_memory(error);
}

static int list(struct database *database, struct devices *devices, bool as_json,
                struct error *error)
{
    if (licenses_read_clean(database, take_clean, devices, error) < 0)
        return -1;
    if (licenses_find_holders(devices, error) < 0)
        program_say("the holders are not known: %s", error->message);
    if (as_json)
        return print_json(devices, error);
    print_table(devices);
    return 0;
}

static int mark_dirty(struct database *database, const struct devices *devices, const char *range,
                      struct error *error)
{
    struct path_list names = {0};
    int status = name_range_expand(range, MOST_BOARDS, &names, error);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        const struct device *device = devices_find(devices, names.paths[i]);
        if (device) /* differs at most in letter case */
            memcpy(names.paths[i], device->license.text, strlen(names.paths[i]));
        else
            status =
                error_set(error, ERROR_USAGE, "no board or GPU is called '%s'", names.paths[i]);
    }
    if (status == 0 && (status = licenses_write(database, (const char *const *)names.paths,
                                                names.count, LICENSE_DIRTY, error)) == 0)
        program_say("marked %zu licence%s DIRTY", names.count, text_plural(names.count));
    path_list_free(&names);
    return status;
}

static int register_all(struct database *database, const struct devices *devices,
                        struct error *error)
{
    const char **names = calloc(devices->count + 1, sizeof *names);
    if (!names)
        return error_no_memory(error);
    for (size_t i = 0; i < devices->count; i++)
        names[i] = devices->items[i].license.text;
    int status = licenses_register(database, names, devices->count, error);
    free(names);
    return status;
}

static int use_database(const struct inventory *inventory, const struct arguments *arguments,
                        struct error *error)
{
    struct devices devices;
    struct configuration configuration = {0};
    struct database *database = NULL;
    const char *range = arguments_value(arguments, "mark-dirty");
    int status = -1;
    if (devices_make(&devices, inventory, error) == 0 &&
        configuration_load(&configuration, NULL, error) == 0 &&
        (database = database_open(&configuration, SECONDS_FOR_DATABASE, error))) {
        if (range)
            status = mark_dirty(database, &devices, range, error);
        else if (arguments_has(arguments, "register"))
            status = register_all(database, &devices, error);
        else
            status = list(database, &devices, arguments_has(arguments, "json"), error);
        if (status < 0 && error->kind == ERROR_CONFIGURATION)
            error_remedy(
                error, "name an administrator's account in CBM_CONFIG; see docs/administration.md");
    }
    database_close(database);
    configuration_free(&configuration);
    free(devices.items);
    free(devices.first_gpu);
    return status;
}

static const struct option_spec actions[] = {
    {"json", NULL, "list as JSON", 0},
    {"generate", NULL, "print the Licenses= line for slurm.conf", 0},
    {"check", NULL, "compare the running Slurm with the inventory", 0},
    {"mark-dirty", "LIST", "have these boards initialised again; also takes NODE:gpuN", 0},
    {"register", NULL, "give each new board and GPU its row in the database", 0},
    {0},
};

static const struct option_spec sources[] = {
    {"inventory", "FILE", "read this inventory, not the site's", 0},
    {0},
};

static int run_licenses(const struct arguments *arguments, struct error *error)
{
    size_t given = 0;
    for (size_t i = 0; i < arguments->option_count; i++)
        given += arguments->options[i].spec != sources;
    if (given > 1)
        return error_set(error, ERROR_USAGE, "licenses does one thing at a time");
    static struct site site;
    const char *path = arguments_value(arguments, "inventory");
    if (refuse_words_after(arguments, 0, error) < 0)
        return -1;
    if (!path && site_load(&site, "", error) < 0) {
        error->kind = ERROR_CONFIGURATION;
        return -1;
    }
    struct inventory inventory;
    int status = inventory_load(&inventory, path ? path : site.inventory, error);
    if (status == 0 && arguments_has(arguments, "generate"))
        licenses_print_line(&inventory);
    else if (status == 0)
        status = arguments_has(arguments, "check") ? licenses_check_slurm(&inventory, error)
                                                   : use_database(&inventory, arguments, error);
    inventory_free(&inventory);
    return status;
}

const struct command licenses_command = {
    .name = "licenses",
    .usage = "[OPTION]",
    .summary = "List the boards and GPUs with state and holder, or set up their licences",
    .examples = "  cbmbatch licenses\n"
                "  cbmbatch licenses --generate --inventory hardware.cfg\n"
                "  CBM_CONFIG=admin.cfg cbmbatch licenses --mark-dirty 'W0F[3-5]'\n",
    .options = {actions, sources},
    .run = run_licenses,
};
