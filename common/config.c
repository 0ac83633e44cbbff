#include "common/config.h"

#include "common/settings_file.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_FILE "/etc/cbm/cbm.cfg"
#define EXAMPLE "database = { option_file = \"~/.my.cnf\"; name = \"cbm\"; };"

struct given {
    const char *option_file, *database_name;
    const config_setting_t *database, *slurm, *workloads, *sbatch_options, *follow_up_options;
};

#define AT(field) .offset = offsetof(struct given, field)

static const struct setting_spec top_settings[] = {
    {"database", SETTING_GROUP, AT(database)},
    {"slurm", SETTING_GROUP, AT(slurm)},
    {"workloads", SETTING_GROUPS, AT(workloads)},
    {0},
};
static const struct setting_spec database_settings[] = {
    {"option_file", SETTING_TEXT, AT(option_file)},
    {"name", SETTING_TEXT, AT(database_name)},
    {0},
};
static const struct setting_spec slurm_settings[] = {
    {"sbatch_options", SETTING_TEXTS, AT(sbatch_options)},
    {"follow_up_options", SETTING_TEXTS, AT(follow_up_options)},
    {0},
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* A job or an epilog may have next to no environment. */
static const char *home_folder(void)
{
    const char *home = variable("HOME");
    const struct passwd *user = home ? NULL : getpwuid(geteuid());
    return user ? user->pw_dir : home;
}

static int locate(const char *given, char found[PATH_MAX], struct error *error)
{
    char user_file[PATH_MAX];
    const char *base = variable("XDG_CONFIG_HOME"), *home = home_folder();
    if (base)
        snprintf(user_file, sizeof user_file, "%s/cbm/cbm.cfg", base);
    else
        snprintf(user_file, sizeof user_file, "%s/.config/cbm/cbm.cfg", home ? home : "~");

    const char *path = given && *given ? given : variable("CBM_CONFIG");
    if (!path && access(user_file, F_OK) == 0)
        path = user_file;
    if (!path && access(SYSTEM_FILE, F_OK) == 0)
        path = SYSTEM_FILE;
    if (path && !realpath(path, found))
        return error_errno(error, ERROR_CONFIGURATION, "%s: cannot read the configuration", path);
    return 0;
}

/* No shell splits them, so sbatch would take "--account=cbm --time=30" for the name of an account.
 */
static int take_options(struct path_list *list, const struct settings_file *file,
                        const config_setting_t *texts, struct error *error)
{
    const char *text;
    for (int i = 0; (text = settings_text_at(texts, i)); i++) {
        if (text[0] == '-' && (strstr(text, " -") || text[strcspn(text, " =")] == ' ')) {
            error_set(error, ERROR_CONFIGURATION, "\"%.200s\" is more than one word", text);
            error_remedy(error, "give each in quotes of its own: [\"-A\", \"cbm\", \"--time=30\"]");
            return settings_file_blame(file, texts, error);
        }
        if (path_list_add(list, text, error) < 0)
            return -1;
    }
    return 0;
}

static int take_database(struct configuration *configuration, const struct given *given,
                         struct error *error)
{
    const char *path = configuration->path, *file = given->option_file,
               *name = given->database_name, *home = home_folder();
    if (!file || !*file) {
        error_set(error, ERROR_CONFIGURATION, "%s: database.option_file is missing", path);
        return error_remedy(error, "add the line  " EXAMPLE);
    }
    if (!*name || strlen(name) >= sizeof configuration->database)
        return error_set(error, ERROR_CONFIGURATION, "%s: database.name needs 1 to 64 bytes", path);
    snprintf(configuration->database, sizeof configuration->database, "%s", name);

    int length, folder = file[0] == '/' ? 0 : (int)(basename(path) - path);
    if (home && strncmp(file, "~/", 2) == 0)
        length = snprintf(configuration->option_file, PATH_MAX, "%s%s", home, file + 1);
    else
        length = snprintf(configuration->option_file, PATH_MAX, "%.*s%s", folder, path, file);
    if (length >= PATH_MAX)
        return error_set(error, ERROR_CONFIGURATION, "%s: database.option_file is too long", path);
    return 0;
}

static int take(struct configuration *configuration, const struct settings_file *file,
                struct error *error)
{
    struct given given = {.database_name = "cbm"};
    const config_setting_t *root = config_root_setting(&file->parsed);
    if (settings_file_read(file, root, top_settings, &given, error) < 0 ||
        settings_file_read(file, given.database, database_settings, &given, error) < 0 ||
        settings_file_read(file, given.slurm, slurm_settings, &given, error) < 0 ||
        take_options(&configuration->sbatch_options, file, given.sbatch_options, error) < 0 ||
        take_options(&configuration->follow_up_options, file, given.follow_up_options, error) < 0)
        return -1;
    configuration->has_workloads = given.workloads;
    return given.database ? take_database(configuration, &given, error) : 0;
}

int configuration_load(struct configuration *configuration, const char *path, struct error *error)
{
    *configuration = (struct configuration){0};
    if (locate(path, configuration->path, error) < 0)
        return -1;
    if (!configuration->path[0])
        return 0;
    struct settings_file file;
    int status = settings_file_open(&file, configuration->path, error) < 0
                     ? error_remedy(error, "it should be a text with settings like  " EXAMPLE)
                     : take(configuration, &file, error);
    settings_file_close(&file);
    return status;
}

int configuration_need_database(const struct configuration *configuration, struct error *error)
{
    if (configuration->option_file[0])
        return 0;
    if (configuration->path[0])
        error_set(error, ERROR_CONFIGURATION, "%s names no database", configuration->path);
    else
        error_set(error, ERROR_CONFIGURATION,
                  "no configuration: CBM_CONFIG is not set, and neither ~/.config/cbm/cbm.cfg nor "
                  "%s exists",
                  SYSTEM_FILE);
    return error_remedy(error, "write one with the line  " EXAMPLE
                               "  or try things out with 'cbm-sandbox up DIR' and '. DIR/env'");
}

bool state_folder_find(char path[PATH_MAX])
{
    const char *own = variable("CBM_STATE_DIR"), *base = variable("XDG_STATE_HOME");
    const char *start = own ? own : base ? base : home_folder();
    const char *rest = own ? "" : base ? "/cbm" : "/.local/state/cbm";
    return start && (own || base || access(start, F_OK) == 0) &&
           snprintf(path, PATH_MAX, "%s%s", start, rest) < PATH_MAX;
}

void configuration_free(struct configuration *configuration)
{
    path_list_free(&configuration->sbatch_options);
    path_list_free(&configuration->follow_up_options);
}
