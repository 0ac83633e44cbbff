#include "common/settings_file.h"

#include "common/text_reader.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NO_BREAK_SPACE "\xC2\xA0"

enum {
    LARGEST_FILE = 1 << 20,
    MOST_MEMBERS = 100 /* libconfig compares each name in a group with all before it */
};

static const char *const type_names[] = {
    [SETTING_TEXT] = "a text in double quotes",
    [SETTING_NUMBER] = "a whole number",
    [SETTING_SWITCH] = "true or false",
    [SETTING_GROUP] = "a group in { }",
    [SETTING_GROUPS] = "a list of groups, ( { ... }, { ... } )",
    [SETTING_TEXTS] = "a text in double quotes, or a list of texts in [ ]",
};

static char *skip_text(char *quote)
{
    char *at = quote + 1;
    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return *at ? at : NULL;
}

/* Returns the last character of the number at `at`. One with a fraction is never too large. */
static char *skip_number(char *at, bool *is_too_large)
{
    if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X')) {
        *is_too_large = strtoull(at, NULL, 16) > INT_MAX;
        return at + 1 + strspn(at + 2, "0123456789abcdefABCDEF");
    }
    size_t length = strspn(at, "0123456789.");
    *is_too_large = length > 9 && !memchr(at, '.', length);
    return at + length - 1;
}

/* Finds what libconfig mishandles: it ends the process on a bad @include, wraps large numbers
 * around, and takes a text or comment that is never closed for the end of the file. On the way, a
 * no-break space from a pasted line becomes a plain one. */
static const char *find_hazard(char *text, const char **hazard)
{
    int members[2] = {0}, depth = 0;
    for (char *at = text, *last; *at; at = last + 1) {
        bool is_too_large = false;
        last = at;
        if (strncmp(at, NO_BREAK_SPACE, 2) == 0)
            at[0] = at[1] = ' ';
        else if (strchr("0123456789.", *at))
            last = skip_number(at, &is_too_large);
        else if (*at == '"')
            last = skip_text(at);
        else if (*at == '#' || strncmp(at, "//", 2) == 0)
            last = strchr(at, '\n');
        else if (strncmp(at, "/*", 2) == 0 && (last = strstr(at + 2, "*/")))
            last++;
        else if (*at == '{' && depth++ == 0)
            members[1] = 0;
        depth -= *at == '}';

        if (!last)
            *hazard = "a text or comment is not closed";
        else if (*at == '@')
            *hazard = "@include is not supported";
        else if (is_too_large)
            *hazard = "the number is too large";
        else if ((*at == '=' || *at == ':') && ++members[depth > 0] > MOST_MEMBERS)
            *hazard = "too many settings in one group";
        else
            continue;
        return at;
    }
    return NULL;
}

static int line_of(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

static int refuse(const char *path, int line, const char *problem, struct error *error)
{
    return error_set(error, ERROR_CONFIGURATION, "%s:%d: %s", path, line, problem);
}

int settings_parse(config_t *parsed, const char *path, char *text, struct error *error)
{
    const char *problem = NULL, *place = find_hazard(text, &problem);
    if (place)
        return refuse(path, line_of(text, place), problem, error);
    if (config_read_string(parsed, text))
        return 0;
    int last_line = line_of(text, strrchr(text, '\n'));
    if (config_error_line(parsed) > last_line)
        return refuse(path, last_line, "cut off, or a bracket is not closed", error);
    return refuse(path, config_error_line(parsed), config_error_text(parsed), error);
}

int settings_file_open(struct settings_file *file, const char *path, struct error *error)
{
    file->path = path;
    config_init(&file->parsed);
    struct stat kind;
    if (stat(path, &kind) != 0)
        return error_errno(error, ERROR_CONFIGURATION, "%s: cannot read", path);
    if (!S_ISREG(kind.st_mode))
        return error_set(error, ERROR_CONFIGURATION, "%s: not a regular file", path);
    struct text_file text;
    int status = text_file_read(&text, path, LARGEST_FILE, error);
    if (status == 0)
        status = settings_parse(&file->parsed, path, text.text, error);
    else if (error->kind != ERROR_MEMORY)
        error->kind = ERROR_CONFIGURATION;
    text_file_free(&text);
    return status;
}

void settings_file_close(struct settings_file *file)
{
    config_destroy(&file->parsed);
}

int settings_file_blame(const struct settings_file *file, const config_setting_t *setting,
                        struct error *error)
{
    error->kind = ERROR_CONFIGURATION;
    return error_prefix(error, "%s:%u", file->path, config_setting_source_line(setting));
}

static bool is_list_of(const config_setting_t *setting, int type)
{
    if (!config_setting_is_list(setting) && !config_setting_is_array(setting))
        return false;
    const config_setting_t *element;
    for (unsigned i = 0; (element = config_setting_get_elem(setting, i)); i++)
        if (config_setting_type(element) != type)
            return false;
    return true;
}

/* Returns whether the setting has the right type. */
static bool store(const config_setting_t *setting, enum setting_type wanted, void *target)
{
    int type = config_setting_type(setting);
    switch (wanted) {
    case SETTING_TEXT:
        *(const char **)target = config_setting_get_string(setting);
        return type == CONFIG_TYPE_STRING;
    case SETTING_NUMBER:
        *(int *)target = config_setting_get_int(setting);
        return type == CONFIG_TYPE_INT;
    case SETTING_SWITCH:
        *(bool *)target = config_setting_get_bool(setting);
        return type == CONFIG_TYPE_BOOL;
    default:
        *(const config_setting_t **)target = setting;
    }
    if (wanted == SETTING_TEXTS)
        return type == CONFIG_TYPE_STRING || is_list_of(setting, CONFIG_TYPE_STRING);
    return wanted == SETTING_GROUP ? type == CONFIG_TYPE_GROUP
                                   : is_list_of(setting, CONFIG_TYPE_GROUP);
}

static int read_member(const config_setting_t *member, const struct setting_spec *spec,
                       char *target, struct error *error)
{
    const char *name = config_setting_name(member);
    while (spec->name && strcmp(spec->name, name) != 0)
        spec++;
    const char *group = config_setting_name(config_setting_parent(member));
    if (!spec->name)
        return error_set(error, ERROR_CONFIGURATION, "unknown setting %s%s%.100s",
                         group ? group : "", group ? "." : "", name);
    if (!store(member, spec->type, target + spec->offset))
        return error_set(error, ERROR_CONFIGURATION, "%s must be %s", name, type_names[spec->type]);
    int number = config_setting_get_int(member);
    if (spec->type == SETTING_NUMBER && (number < spec->lowest || number > spec->highest))
        return error_set(error, ERROR_CONFIGURATION, "%s must be from %d to %d", name, spec->lowest,
                         spec->highest);
    return 0;
}

int settings_file_read(const struct settings_file *file, const config_setting_t *group,
                       const struct setting_spec *specs, void *target, struct error *error)
{
    const config_setting_t *member;
    for (unsigned i = 0; group && (member = config_setting_get_elem(group, i)); i++)
        if (read_member(member, specs, target, error) < 0)
            return settings_file_blame(file, member, error);
    return 0;
}

const char *settings_text_at(const config_setting_t *texts, int index)
{
    if (!texts)
        return NULL;
    if (config_setting_type(texts) == CONFIG_TYPE_STRING)
        return index == 0 ? config_setting_get_string(texts) : NULL;
    return config_setting_get_string_elem(texts, index);
}
