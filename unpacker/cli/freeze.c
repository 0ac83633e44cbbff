#include "unpacker/cli/freeze.h"

#include "common/atomic_file.h"
#include "common/compute/json.h"
#include "unpacker/pipeline/options.h"

#include <errno.h>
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

static int add_word(json_t *words, const struct option_spec *spec, const char *value,
                    struct error *error)
{
    if (value && json_array_append_new(words, json_sprintf("--%s%s%s", spec->name,
                                                           spec->value ? "=" : "", value)) < 0)
        return error_set(error, ERROR_USAGE, "%s: JSON cannot hold a name that is not UTF-8",
                         value);
    return 0;
}

static int add_option(json_t *words, const struct loader *loader, const struct option_spec *spec,
                      const char *folder, struct error *error)
{
    size_t count = json_array_size(words);
    for (size_t i = 0; i < loader->file_count; i++) {
        char path[PATH_MAX];
        if (strcmp(loader->file_options[i], spec->name) == 0 &&
            (copy_file(&loader->files[i], spec->name, folder, path, error) < 0 ||
             add_word(words, spec, path, error) < 0))
            return -1;
    }
    if (json_array_size(words) > count)
        return 0;
    const json_t *spelling = json_object_get(loader->spellings, spec->name);
    return add_word(words, spec,
                    spelling ? json_string_value(spelling)
                             : arguments_value(loader->options, spec->name),
                    error);
}

int freeze_settings(const struct request *request, const struct arguments *arguments,
                    struct error *error)
{
    json_t *words = json_array();
    int status = words ? 0 : error_no_memory(error);
    for (const struct option_spec *spec = unpack_setting_options; status == 0 && spec->name; spec++)
        status = add_option(words, &request->loaded.loader, spec,
                            arguments_value(arguments, "freeze"), error);
    if (status == 0) {
        json_dumpf(words, stdout, 0);
        putchar('\n');
    }
    json_decref(words);
    return status;
}
