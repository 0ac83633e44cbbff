#include "common/config.h"

#include <libconfig.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_FILE "/etc/cbm/cbm.cfg"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define EXAMPLE "database = { option_file = \"~/.my.cnf\"; name = \"cbm\"; };"

enum {
    LARGEST_FILE = 1 << 20
};

/* All that the file may hold, so that a misspelt name is not quietly ignored. */
static const struct {
    const char *group, *name;
    int type;
} known_settings[] = {
    {NULL, "database", CONFIG_TYPE_GROUP},
    {"database", "option_file", CONFIG_TYPE_STRING},
    {"database", "name", CONFIG_TYPE_STRING},
    {NULL, "workloads", CONFIG_TYPE_LIST},
    {NULL, "slurm", CONFIG_TYPE_GROUP},
    {"slurm", "sbatch_options", CONFIG_TYPE_ARRAY},
    {"slurm", "follow_up_options", CONFIG_TYPE_ARRAY},
};

static const char *const type_names[] = {
    [CONFIG_TYPE_GROUP] = "a group in { }",
    [CONFIG_TYPE_STRING] = "a text in double quotes",
    [CONFIG_TYPE_LIST] = "a list of groups, ( { ... }, { ... } )",
    [CONFIG_TYPE_ARRAY] = "a list of texts in [ ]",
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

    const char *path = given ? given : variable("CBM_CONFIG");
    if (!path && access(user_file, F_OK) == 0)
        path = user_file;
    if (!path && access(SYSTEM_FILE, F_OK) == 0)
        path = SYSTEM_FILE;
    if (!path) {
        error_set(error, ERROR_CONFIGURATION,
                  "no configuration: CBM_CONFIG is not set, and neither %s nor %s exists",
                  user_file, SYSTEM_FILE);
        return error_remedy(error, "write one with the line  " EXAMPLE
                                   "  or try things out with 'cbm-sandbox up DIR' and '. DIR/env'");
    }
    if (!realpath(path, found))
        return error_errno(error, ERROR_CONFIGURATION, "%s: cannot read the configuration", path);
    return 0;
}

/* libconfig gets a string, because its scanner ends the process when reading a file fails. */
static int read_text(const char *path, char *text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(error, ERROR_CONFIGURATION, "%s: cannot read the configuration", path);
    size_t size = fread(text, 1, LARGEST_FILE + 1, file);
    int status = 0;
    if (ferror(file))
        status = error_errno(error, ERROR_CONFIGURATION, "%s: cannot read the configuration", path);
    else if (size > LARGEST_FILE)
        status = error_set(error, ERROR_CONFIGURATION, "%s: larger than 1 MiB", path);
    else if (memchr(text, '\0', size))
        status = error_set(error, ERROR_CONFIGURATION,
                           "%s: holds zero bytes, as UTF-16 does; save it as UTF-8", path);
    else
        memcpy(text + size, "\n", 2); /* a comment must end with a line end */
    fclose(file);
    return status;
}

static int check_setting(const char *path, const char *group, const config_setting_t *setting,
                         struct error *error)
{
    const char *name = config_setting_name(setting);
    unsigned line = config_setting_source_line(setting);
    for (size_t i = 0; i < sizeof known_settings / sizeof *known_settings; i++) {
        const char *wanted = known_settings[i].group;
        if (strcmp(wanted ? wanted : "", group) != 0 || strcmp(known_settings[i].name, name) != 0)
            continue;
        int type = known_settings[i].type;
        if (config_setting_type(setting) != type ||
            (type == CONFIG_TYPE_ARRAY && config_setting_length(setting) > 0 &&
             !config_setting_get_string_elem(setting, 0)))
            return error_set(error, ERROR_CONFIGURATION, "%s:%u: %s must be %s", path, line, name,
                             type_names[type]);
        return 0;
    }
    return error_set(error, ERROR_CONFIGURATION, "%s:%u: unknown setting %s%s%s", path, line, group,
                     *group ? "." : "", name);
}

static int check_settings(const char *path, const config_setting_t *root, struct error *error)
{
    const config_setting_t *group, *member;
    for (unsigned i = 0; (group = config_setting_get_elem(root, i)); i++) {
        if (check_setting(path, "", group, error) < 0)
            return -1;
        for (unsigned k = 0; (member = config_setting_get_elem(group, k)); k++) {
            /* cbmbatch checks what a workload's group holds. */
            if (config_setting_is_list(group) && !config_setting_is_group(member))
                return error_set(error, ERROR_CONFIGURATION, "%s:%u: %s must be %s", path,
                                 config_setting_source_line(member), config_setting_name(group),
                                 type_names[CONFIG_TYPE_LIST]);
            if (config_setting_is_group(group) &&
                check_setting(path, config_setting_name(group), member, error) < 0)
                return -1;
        }
    }
    return 0;
}

static int take_list(struct path_list *list, const config_t *parsed, const char *name,
                     struct error *error)
{
    const config_setting_t *texts = config_lookup(parsed, name);
    for (int i = 0; texts && i < config_setting_length(texts); i++)
        if (path_list_add(list, config_setting_get_string_elem(texts, i), error) < 0)
            return -1;
    return 0;
}

static int take_settings(struct configuration *configuration, const config_t *parsed,
                         const char *folder, struct error *error)
{
    const char *path = configuration->path, *file = NULL, *name = "cbm", *home = home_folder();
    configuration->has_workloads = config_lookup(parsed, "workloads");
    config_lookup_string(parsed, "database.name", &name);
    if (!config_lookup_string(parsed, "database.option_file", &file) || !*file) {
        error_set(error, ERROR_CONFIGURATION, "%s: database.option_file is missing", path);
        return error_remedy(error, "add the line  " EXAMPLE);
    }
    if (!*name || strlen(name) >= sizeof configuration->database)
        return error_set(error, ERROR_CONFIGURATION, "%s: database.name needs 1 to 64 bytes", path);
    snprintf(configuration->database, sizeof configuration->database, "%s", name);

    int length;
    if (file[0] == '/')
        length = snprintf(configuration->option_file, PATH_MAX, "%s", file);
    else if (home && strncmp(file, "~/", 2) == 0)
        length = snprintf(configuration->option_file, PATH_MAX, "%s%s", home, file + 1);
    else
        length = snprintf(configuration->option_file, PATH_MAX, "%s/%s", folder, file);
    if (length >= PATH_MAX)
        return error_set(error, ERROR_CONFIGURATION, "%s: database.option_file is too long", path);

    if (take_list(&configuration->sbatch_options, parsed, "slurm.sbatch_options", error) < 0)
        return -1;
    return take_list(&configuration->follow_up_options, parsed, "slurm.follow_up_options", error);
}

static int parse(struct configuration *configuration, const char *text, struct error *error)
{
    const char *path = configuration->path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    if (strncmp(text, BYTE_ORDER_MARK, 3) == 0)
        text += 3;

    config_t parsed;
    config_init(&parsed);
    int status;
    if (!config_read_string(&parsed, text)) {
        error_set(error, ERROR_CONFIGURATION, "%s:%d: %s", path, config_error_line(&parsed),
                  config_error_text(&parsed));
        status = error_remedy(error, "settings look like  " EXAMPLE);
    } else if ((status = check_settings(path, config_root_setting(&parsed), error)) == 0) {
        status = take_settings(configuration, &parsed, folder, error);
    }
    config_destroy(&parsed);
    return status;
}

int configuration_load(struct configuration *configuration, const char *path, struct error *error)
{
    *configuration = (struct configuration){0};
    if (locate(path, configuration->path, error) < 0)
        return -1;
    char *text = calloc(LARGEST_FILE + 2, 1);
    if (!text)
        return error_no_memory(error);
    int status = read_text(configuration->path, text, error);
    if (status == 0)
        status = parse(configuration, text, error);
    free(text);
    return status;
}

void configuration_free(struct configuration *configuration)
{
    path_list_free(&configuration->sbatch_options);
    path_list_free(&configuration->follow_up_options);
}
