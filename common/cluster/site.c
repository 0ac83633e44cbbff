#include "common/cluster/site.h"

#include "common/settings_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_NAME "cbm-site.cfg"
#define SYSTEM_FILE "/etc/cbm/" FILE_NAME

enum {
    DAY = 24 * 3600
};

struct given {
    const char *inventory, *cbmbatch, *log_file, *state_folder, *option_file, *database_name,
        *init_program, *nvml_library, *reset_program, *shared_memory_folder;
    const config_setting_t *database, *boards, *gpus, *shared_memory;
    int init_seconds, init_valid_seconds, reset_seconds;
    bool init_own_boards, firewall, sweep;
};

static const struct given defaults = {
    .inventory = "hardware.cfg",
    .state_folder = "/var/lib/cbm",
    .database_name = "cbm",
    .init_seconds = 120,
    .init_valid_seconds = DAY,
    .nvml_library = "libnvidia-ml.so.1",
    .reset_seconds = 60,
    .shared_memory_folder = "/dev/shm/cbm",
};

#define AT(field) .offset = offsetof(struct given, field)

static const struct setting_spec top_settings[] = {
    {"inventory", SETTING_TEXT, AT(inventory)},
    {"cbmbatch", SETTING_TEXT, AT(cbmbatch)},
    {"log_file", SETTING_TEXT, AT(log_file)},
    {"state_folder", SETTING_TEXT, AT(state_folder)},
    {"database", SETTING_GROUP, AT(database)},
    {"boards", SETTING_GROUP, AT(boards)},
    {"gpus", SETTING_GROUP, AT(gpus)},
    {"shared_memory", SETTING_GROUP, AT(shared_memory)},
    {0},
};
static const struct setting_spec database_settings[] = {
    {"option_file", SETTING_TEXT, AT(option_file)},
    {"name", SETTING_TEXT, AT(database_name)},
    {0},
};
static const struct setting_spec board_settings[] = {
    {"init_program", SETTING_TEXT, AT(init_program)},
    {"init_seconds", SETTING_NUMBER, AT(init_seconds), 1, DAY},
    {"init_valid_seconds", SETTING_NUMBER, AT(init_valid_seconds), 0, 3650 * DAY},
    {"init_own", SETTING_SWITCH, AT(init_own_boards)},
    {"firewall", SETTING_SWITCH, AT(firewall)},
    {0},
};
static const struct setting_spec gpu_settings[] = {
    {"nvml_library", SETTING_TEXT, AT(nvml_library)},
    {"reset_program", SETTING_TEXT, AT(reset_program)},
    {"reset_seconds", SETTING_NUMBER, AT(reset_seconds), 1, DAY},
    {0},
};
static const struct setting_spec shared_memory_settings[] = {
    {"folder", SETTING_TEXT, AT(shared_memory_folder)},
    {"sweep", SETTING_SWITCH, AT(sweep)},
    {0},
};

static int locate(char path[PATH_MAX], struct error *error)
{
    const char *slurm_conf = getenv("SLURM_CONF");
    char beside[PATH_MAX] = "";
    if (slurm_conf && slurm_conf[0] == '/')
        snprintf(beside, sizeof beside, "%.*s/" FILE_NAME,
                 (int)(strrchr(slurm_conf, '/') - slurm_conf), slurm_conf);
    const char *found = access(beside, F_OK) == 0 ? beside : SYSTEM_FILE;
    if (access(found, F_OK) != 0) {
        error_set(error, ERROR_MISSING_INPUT, "this cluster has no " SYSTEM_FILE);
        return error_remedy(error,
                            "its administrator sets it up as docs/administration.md describes");
    }
    snprintf(path, PATH_MAX, "%s", found);
    return 0;
}

/* Starts a relative path at the file's folder, and fills in the node. Returns whether it fits. */
static bool resolve(const char *file, const char *node, const char *given, char result[PATH_MAX])
{
    result[0] = '\0';
    if (!given || !*given)
        return true;
    int folder = given[0] == '/' ? 0 : (int)(strrchr(file, '/') + 1 - file);
    const char *mark = strstr(given, "%n");
    int before = (int)(mark ? (size_t)(mark - given) : strlen(given));
    int length = snprintf(result, PATH_MAX, "%.*s%.*s%s%s", folder, file, before, given,
                          mark ? node : "", mark ? mark + 2 : "");
    if (length >= PATH_MAX - NAME_MAX)
        return false;
    /* With a slash at its end, a link is followed in spite of O_NOFOLLOW. */
    while (length > 1 && result[length - 1] == '/')
        result[--length] = '\0';
    return true;
}

/* It may be half-way through a copy, and the defaults would let a job run without init and
 * firewall.
 */
static int refuse_empty(const struct settings_file *file, struct error *error)
{
    if (config_setting_length(config_root_setting(&file->parsed)) > 0)
        return 0;
    return error_set(error, ERROR_CONFIGURATION, "%s: holds no setting", file->path);
}

static int take(struct site *site, const struct given *given, const char *node, struct error *error)
{
    const struct {
        const char *name, *value;
        char *result;
        bool needed;
    } paths[] = {
        {"inventory", given->inventory, site->inventory, true},
        {"cbmbatch", given->cbmbatch, site->cbmbatch, false},
        {"log_file", given->log_file, site->log_file, false},
        {"state_folder", given->state_folder, site->state_folder, true},
        {"database.option_file", given->option_file, site->database.option_file, false},
        {"boards.init_program", given->init_program, site->init_program, false},
        {"gpus.nvml_library", given->nvml_library, site->nvml_library, false},
        {"gpus.reset_program", given->reset_program, site->reset_program, false},
        {"shared_memory.folder", given->shared_memory_folder, site->shared_memory_folder, true},
    };
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        if (!resolve(site->path, node, paths[i].value, paths[i].result) ||
            (paths[i].needed && !paths[i].result[0]))
            return error_set(error, ERROR_CONFIGURATION, "%s: %s is empty or too long", site->path,
                             paths[i].name);
    if (!*given->database_name || strlen(given->database_name) >= sizeof site->database.database)
        return error_set(error, ERROR_CONFIGURATION, "%s: database.name needs 1 to 64 bytes",
                         site->path);
    memcpy(site->database.path, site->path, PATH_MAX);
    snprintf(site->database.database, sizeof site->database.database, "%s", given->database_name);
    /* The loader searches for a bare name. */
    if (!strchr(given->nvml_library, '/'))
        snprintf(site->nvml_library, PATH_MAX, "%s", given->nvml_library);
    site->init_seconds = given->init_seconds;
    site->init_valid_seconds = given->init_valid_seconds;
    site->init_own_boards = given->init_own_boards;
    site->firewall = given->firewall;
    site->reset_seconds = given->reset_seconds;
    site->sweep_shared_memory = given->sweep;
    return 0;
}

int site_load(struct site *site, const char *node, struct error *error)
{
    *site = (struct site){0};
    if (locate(site->path, error) < 0)
        return -1;
    struct settings_file file;
    struct given given = defaults;
    int status = -1;
    if (settings_file_open(&file, site->path, error) == 0 && refuse_empty(&file, error) == 0 &&
        settings_file_read(&file, config_root_setting(&file.parsed), top_settings, &given, error) ==
            0 &&
        settings_file_read(&file, given.database, database_settings, &given, error) == 0 &&
        settings_file_read(&file, given.boards, board_settings, &given, error) == 0 &&
        settings_file_read(&file, given.gpus, gpu_settings, &given, error) == 0 &&
        settings_file_read(&file, given.shared_memory, shared_memory_settings, &given, error) == 0)
        status = take(site, &given, node, error);
    settings_file_close(&file);
    return status;
}
