#include "unpacker/parameters/setup_file.h"

#include "common/settings_file.h"

#include <stdlib.h>
#include <string.h>

#define SECTIONS_FORM "runs = ( { first = 2060; last = 2159; time_offset = -2221; }, ... );"

#define setup_error(file, setting, error, ...)                                                     \
    file_error_of_kind(file, config_setting_source_line(setting), error, ERROR_CONFIGURATION,      \
                       __VA_ARGS__)

/* A setting may have _ in place of an option's -. */
static bool is_name_of(const char *name, const struct option_spec *spec)
{
    const char *option = spec->name;
    for (; *name && (*name == '_' ? '-' : *name) == *option; name++)
        option++;
    return !*name && !*option;
}

static const struct option_spec *find_spec(const struct option_spec *spec, const char *name)
{
    while (spec->name && !is_name_of(name, spec))
        spec++;
    return spec->name ? spec : NULL;
}

const config_setting_t *setup_file_setting(const config_setting_t *group,
                                           const struct option_spec *spec)
{
    const config_setting_t *setting;
    for (unsigned i = 0; group && (setting = config_setting_get_elem(group, i)); i++)
        if (is_name_of(config_setting_name(setting), spec))
            return setting;
    return NULL;
}

static const config_setting_t *section_at(const config_t *config, unsigned index)
{
    const config_setting_t *list = config_lookup(config, "runs");
    return list ? config_setting_get_elem(list, index) : NULL;
}

struct run_range section_runs(const config_setting_t *section)
{
    struct run_range range = {0, MAX_RUN};
    config_setting_lookup_int64(section, "first", &range.first);
    config_setting_lookup_int64(section, "last", &range.last);
    return range;
}

bool setup_file_has_sections(const config_t *config)
{
    return section_at(config, 0) != NULL;
}

const config_setting_t *setup_file_section(const config_t *config, unsigned run)
{
    const config_setting_t *section;
    for (unsigned i = 0; (section = section_at(config, i)); i++)
        if (run >= section_runs(section).first && run <= section_runs(section).last)
            break;
    return section;
}

void setup_file_list_runs(const config_t *config, char *text, size_t size)
{
    const config_setting_t *section;
    for (size_t i = 0, used = 0; used < size && (section = section_at(config, (unsigned)i)); i++) {
        struct run_range range = section_runs(section);
        const char *comma = i > 0 ? ", " : "";
        used += (size_t)(range.last == MAX_RUN ? snprintf(text + used, size - used,
                                                          "%s%lld and later", comma, range.first)
                                               : snprintf(text + used, size - used, "%s%lld-%lld",
                                                          comma, range.first, range.last));
    }
}

static bool is_integer(const config_setting_t *setting)
{
    int type = config_setting_type(setting);
    return type == CONFIG_TYPE_INT || type == CONFIG_TYPE_INT64;
}

static int check_option(const struct setup_schema *schema, const struct parameter_file *file,
                        const config_setting_t *setting, struct error *error)
{
    const char *name = config_setting_name(setting);
    const struct option_spec *spec = find_spec(schema->settings, name);
    int type = config_setting_type(setting);
    if (find_spec(schema->command_line_only, name) || strcmp(name, "setup") == 0 ||
        strcmp(name, "run") == 0 || strcmp(name, "output") == 0)
        return setup_error(file, setting, error, "%s belongs on the command line", name);
    if (!spec) {
        setup_error(file, setting, error, "unknown setting %s", name);
        return error_remedy(error, "a setting has the name of an option of 'cbmunpack unpack', and "
                                   "sections look like  " SECTIONS_FORM);
    }
    if (setup_file_setting(config_setting_parent(setting), spec) != setting)
        return setup_error(file, setting, error, "%s is given twice", name);
    if (!spec->value && type != CONFIG_TYPE_BOOL)
        return setup_error(file, setting, error, "%s must be true or false", name);
    if (spec->value && type != CONFIG_TYPE_STRING && !config_setting_is_number(setting))
        return setup_error(file, setting, error, "%s must be a text in double quotes or a number",
                           name);
    return 0;
}

static int check_section(const struct setup_schema *schema, const struct parameter_file *file,
                         const config_setting_t *section, struct error *error)
{
    bool has_range = false;
    const config_setting_t *setting;
    for (unsigned i = 0; (setting = config_setting_get_elem(section, i)); i++) {
        const char *name = config_setting_name(setting);
        bool is_limit = strcmp(name, "first") == 0 || strcmp(name, "last") == 0;
        long long run = is_integer(setting) ? config_setting_get_int64(setting) : -1;
        if (is_limit && (run < 0 || run > MAX_RUN))
            return setup_error(file, setting, error, "%s must be a run number, without quotes",
                               name);
        if (!is_limit && check_option(schema, file, setting, error) < 0)
            return -1;
        has_range |= is_limit;
    }
    if (!has_range)
        return setup_error(file, section, error, "a section needs first, last or both");
    if (section_runs(section).first > section_runs(section).last)
        return setup_error(file, section, error, "the section's first run lies after its last");
    return 0;
}

static int compare_sections(const void *one, const void *other)
{
    long long a = section_runs(*(const config_setting_t *const *)one).first;
    long long b = section_runs(*(const config_setting_t *const *)other).first;
    return (a > b) - (a < b);
}

/* In the order of their first runs, two sections overlap only if two neighbours do. */
static int check_overlaps(const struct parameter_file *file, const config_setting_t *list,
                          struct error *error)
{
    unsigned count = (unsigned)config_setting_length(list);
    const config_setting_t **sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return error_no_memory(error);
    for (unsigned i = 0; i < count; i++)
        sorted[i] = config_setting_get_elem(list, i);
    qsort(sorted, count, sizeof *sorted, compare_sections);
    int status = 0;
    for (unsigned i = 1; status == 0 && i < count; i++) {
        if (section_runs(sorted[i]).first > section_runs(sorted[i - 1]).last)
            continue;
        bool is_later = config_setting_index(sorted[i]) > config_setting_index(sorted[i - 1]);
        status = setup_error(file, sorted[is_later ? i : i - 1], error,
                             "this section shares runs with the one in line %u",
                             config_setting_source_line(sorted[is_later ? i - 1 : i]));
    }
    free(sorted);
    return status;
}

static int check_sections(const struct setup_schema *schema, const struct parameter_file *file,
                          const config_setting_t *list, struct error *error)
{
    const config_setting_t *section = list;
    bool is_list = config_setting_is_list(list);
    for (unsigned i = 0; is_list && (section = config_setting_get_elem(list, i)); i++) {
        if (!config_setting_is_group(section))
            break;
        if (check_section(schema, file, section, error) < 0)
            return -1;
    }
    return section ? setup_error(file, section, error, "sections look like  " SECTIONS_FORM)
                   : check_overlaps(file, list, error);
}

static int parse(config_t *config, const struct parameter_file *file, struct error *error)
{
    char *text = strdup(file->text);
    if (!text)
        return error_no_memory(error);
    int status = settings_parse(config, file->path, text, error);
    free(text);
    if (status == 0)
        return 0;
    return error_remedy(error, "settings look like  rules = \"production\"; time_offset = -970;  "
                               "and a number of ten digits needs double quotes");
}

int setup_file_parse(config_t *config, const struct setup_schema *schema,
                     const struct parameter_file *file, struct error *error)
{
    if (parse(config, file, error) < 0)
        return -1;
    const config_setting_t *root = config_root_setting(config), *setting;
    if (config_setting_length(root) == 0)
        return file_error_of_kind(file, 1, error, ERROR_CONFIGURATION,
                                  "the file holds no settings");
    for (unsigned i = 0; (setting = config_setting_get_elem(root, i)); i++)
        if (strcmp(config_setting_name(setting), "runs") == 0
                ? check_sections(schema, file, setting, error) < 0
                : check_option(schema, file, setting, error) < 0)
            return -1;
    return 0;
}
