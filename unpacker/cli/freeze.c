#include "unpacker/cli/freeze.h"

#include "common/atomic_file.h"
#include "common/unpack_options.h"
#include "unpacker/core/json.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static int make_folders(const char *folder, char absolute[PATH_MAX], struct error *error)
{
    char path[PATH_MAX];
    for (int length = 1; length < PATH_MAX && folder[length - 1]; length++) {
        if (folder[length] && folder[length] != '/')
            continue;
        snprintf(path, sizeof path, "%.*s", length, folder);
        if (mkdir(path, 0777) < 0 && errno != EEXIST)
            return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create the folder", path);
    }
    if (!realpath(folder, absolute))
        return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot use the folder", folder);
    return 0;
}

static bool is_copy_of(const char *path, const struct parameter_file *file)
{
    struct parameter_file copy;
    struct error error;
    bool is_same =
        parameter_file_read(&copy, path, file->size, (struct warning_sink){0}, &error) == 0 &&
        copy.size == file->size && memcmp(copy.bytes, file->bytes, file->size) == 0;
    parameter_file_free(&copy);
    return is_same;
}

/* A good copy is left alone: tasks may be reading it, and the folder may be a colleague's. */
static int copy_file(const struct parameter_file *file, const char *option, const char *folder,
                     char path[PATH_MAX], struct error *error)
{
    char absolute[PATH_MAX];
    if (make_folders(folder, absolute, error) < 0)
        return -1;
    if (snprintf(path, PATH_MAX, "%s/%s-%s.%s", absolute, option, file->checksum,
                 file->is_yaml ? "yaml" : "par") >= PATH_MAX)
        return error_set(error, ERROR_CANNOT_CREATE, "%s: the path is too long", folder);
    return is_copy_of(path, file) ? 0
                                  : atomic_file_save(path, file->bytes, file->size, true, error);
}

static bool zero_is_default(const struct request *request, const char *name)
{
    /* As the only correction, an offset of 0 is what lets the rules run. */
    if (strcmp(name, "time-offset") == 0)
        return request->settings.verbatim || parameters_have_table(&request->parameters);
    return strcmp(name, "skip") == 0;
}

/* The one spelling of an option's value, or NULL if leaving the option out means the same. */
static const char *canonical_value(const struct request *request, const char *name,
                                   char text[PATH_MAX])
{
    const struct unpack_settings *settings = &request->settings;
    const struct calibration *calibration = settings->calibration;
    const char *given = arguments_value(&request->setup.options, name);
    if (strcmp(name, "rules") == 0)
        return rules_names[settings->rules];
    /* The set-up file stays behind, but its section must not serve other runs. */
    if (!given && strcmp(name, "valid-runs") == 0 && *request->setup.section_runs)
        return request->setup.section_runs;
    if (!given || strcmp(name, "setup") == 0)
        return NULL;
    if (strcmp(name, "readout") == 0)
        return settings->cabling->name;
    if (strcmp(name, "adc-cut") == 0)
        return *request->parameters.adc_cut ? request->parameters.adc_cut : NULL;
    if (strcmp(name, "duplicates") == 0)
        return calibration->duplicates ? duplicate_rule_names[calibration->duplicates] : NULL;
    if (strcmp(name, "trigger") == 0)
        snprintf(text, PATH_MAX, "%s", trigger_format(&settings->trigger).text);
    else if (strcmp(name, "time-offset") == 0)
        snprintf(text, PATH_MAX, "%" PRId32, calibration->time_offset);
    else if (strcmp(name, "run") == 0)
        snprintf(text, PATH_MAX, "%u", request->setup.run);
    else if (strcmp(name, "max-loss") == 0)
        snprintf(text, PATH_MAX, "%.15g", settings->max_loss);
    else if (strcmp(name, "skip") == 0)
        snprintf(text, PATH_MAX, "%" PRIu64, settings->skip);
    else if (strcmp(name, "limit") == 0)
        snprintf(text, PATH_MAX, "%" PRIu64, settings->limit);
    else
        return given;
    return strcmp(text, "0") == 0 && zero_is_default(request, name) ? NULL : text;
}

static int add_word(json_t *words, const struct option_spec *spec, const char *value,
                    struct error *error)
{
    if (value && json_array_append_new(words, json_sprintf("--%s%s%s", spec->name,
                                                           spec->value ? "=" : "", value)) < 0)
        return error_set(error, ERROR_USAGE, "%s: JSON cannot hold a name that is not UTF-8",
                         value);
    return 0;
}

static int add_option(json_t *words, const struct request *request, const struct option_spec *spec,
                      const char *folder, struct error *error)
{
    char text[PATH_MAX];
    const struct parameter_file *files = NULL;
    size_t count = parameters_files_of(&request->parameters, spec->name, &files);
    if (count == 0)
        return add_word(words, spec, canonical_value(request, spec->name, text), error);
    for (size_t i = 0; i < count; i++)
        if (copy_file(&files[i], spec->name, folder, text, error) < 0 ||
            add_word(words, spec, text, error) < 0)
            return -1;
    return 0;
}

int freeze_settings(const struct request *request, const struct arguments *arguments,
                    struct error *error)
{
    json_t *words = json_array();
    int status = words ? 0 : error_no_memory(error);
    for (const struct option_spec *spec = unpack_setting_options; status == 0 && spec->name; spec++)
        status = add_option(words, request, spec, arguments_value(arguments, "freeze"), error);
    if (status == 0) {
        json_dumpf(words, stdout, 0);
        putchar('\n');
    }
    json_decref(words);
    return status;
}
