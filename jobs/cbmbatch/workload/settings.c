#include "jobs/cbmbatch/workload/settings.h"

#include "common/atomic_file.h"
#include "jobs/cbmbatch/checksum.h"
#include "jobs/cbmbatch/workload/options.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHECKSUM_DIGITS = 16,
    LARGEST_PARAMETER_FILE = 1 << 30
};

static const char *word_at(const json_t *settings, size_t index)
{
    return json_string_value(json_array_get(settings, index));
}

/* The copy's name tells its contents, and keeps the ending, which may tell its format. A folder
 * stays where it is. */
static int freeze_file(struct words *frozen, const char *name, const char *path, const char *folder,
                       struct error *error)
{
    struct path real;
    struct stat file;
    if (!realpath(path, real.text) || stat(real.text, &file) != 0)
        return error_errno(error, ERROR_MISSING_INPUT, "--%s %s", name, path);
    if (S_ISDIR(file.st_mode)) {
        words_addf(frozen, "--%s=%s", name, real.text);
        return 0;
    }
    if (!S_ISREG(file.st_mode))
        return error_set(error, ERROR_MISSING_INPUT, "--%s %s: not a regular file", name, path);
    char checksum[LABEL_SIZE], copy[NAME_MAX + 1];
    const char *ending = strrchr(basename(path), '.');
    size_t size;
    char *text = file_read(path, LARGEST_PARAMETER_FILE, &size, error);
    int status = text ? checksum_file(path, "", checksum, error) : -1;
    if (status == 0) {
        snprintf(copy, sizeof copy, "%.40s-%.16s%.16s", name, checksum, ending ? ending : "");
        words_addf(frozen, "--%s=" PARAMETERS_PLACEHOLDER "/%s", name, copy);
        status = atomic_file_save(path_join(folder, copy).text, text, size, false, error);
    }
    free(text);
    return status;
}

/* For a program that knows nothing of freezing. */
static int freeze_ourselves(const json_t *description, const struct arguments *given,
                            const char *folder, struct words *frozen, struct error *error)
{
    for (size_t i = 0; i < given->option_count; i++) {
        const char *name = given->options[i].spec->name, *value = given->options[i].value;
        enum option_kind kind = description_option(description, name);
        if (kind != OPTION_FILE)
            words_addf(frozen, "--%s%s%s", name, kind == OPTION_VALUE ? "=" : "", value);
        else if (freeze_file(frozen, name, value, folder, error) < 0)
            return -1;
    }
    return 0;
}

/* A preset stands for other options, which the frozen ones would override. */
static bool has_preset(const json_t *description, const struct arguments *given)
{
    for (size_t i = 0; i < given->option_count; i++)
        if (description_lists(description, "presets", given->options[i].spec->name))
            return true;
    return false;
}

/* The program gets the given settings on top of those that are frozen already, and the inputs'
 * names, which may choose among parameter files. It prints the words that mean the same. */
static int ask_to_freeze(const struct manifest *manifest, const struct arguments *given,
                         const struct path_list *inputs, const char *folder, struct words *frozen,
                         char **warnings, struct error *error)
{
    struct words options = {0}, command = {0};
    json_t *replaced = json_object();
    for (size_t i = 0; i < given->option_count; i++) {
        const struct given_option *option = &given->options[i];
        json_object_set_new(replaced, option->spec->name, json_true());
        words_addf(&options, "--%s%s%s", option->spec->name, option->spec->value ? "=" : "",
                   option->value);
    }
    if (!has_preset(description_of(manifest), given))
        workload_add_settings(&options, manifest, replaced);
    workload_command(&command, manifest, "freeze", &options,
                     &(struct workload_files){.parameters = folder});
    /* With the first input in each command, all must get the same settings as that one. */
    if (manifest->count > 0 || inputs->count > 0)
        words_add(&command, manifest->count > 0 ? manifest->archives[0].path : inputs->paths[0]);

    char *text = NULL;
    int status = workload_run_check(&command, inputs, manifest->count == 0, &text, warnings, error);
    json_t *answer = status == 0 ? json_loads(text, 0, NULL) : NULL;
    for (size_t i = 0; word_at(answer, i); i++)
        words_add_replaced(frozen, word_at(answer, i), folder, PARAMETERS_PLACEHOLDER);
    if (status == 0 && (!json_is_array(answer) || frozen->count != json_array_size(answer)))
        status = error_set(error, ERROR_UNAVAILABLE, "%s gave no usable list of settings: %.200s",
                           manifest->program, text);
    free(text);
    json_decref(answer);
    json_decref(replaced);
    words_free(&command);
    words_free(&options);
    return status;
}

/* Appends the words to `settings`, and copies the files into `folder`. */
static int freeze(const struct manifest *manifest, const struct arguments *given,
                  const struct path_list *inputs, const char *folder, json_t *settings,
                  char **warnings, struct error *error)
{
    const json_t *description = description_of(manifest);
    struct words frozen = {0};
    int status = description_has(description, "freeze")
                     ? ask_to_freeze(manifest, given, inputs, folder, &frozen, warnings, error)
                     : freeze_ourselves(description, given, folder, &frozen, error);
    if (status == 0 && words_append_to_json(&frozen, settings) < 0)
        status = error_set(error, ERROR_USAGE, "the options must be valid UTF-8");
    words_free(&frozen);
    return status;
}

/* Those of the arguments' options that are settings. Call arguments_free after a failure too. */
static int pick_settings(struct arguments *given, const struct manifest *manifest,
                         const struct arguments *arguments, const json_t *exempt,
                         struct error *error)
{
    *given = (struct arguments){0};
    if (!(given->options = calloc(arguments->option_count + 1, sizeof *given->options)))
        return error_no_memory(error);
    for (size_t i = 0; i < arguments->option_count; i++) {
        const char *name = arguments->options[i].spec->name;
        if (workload_has_setting(description_of(manifest), name) && !json_object_get(exempt, name))
            given->options[given->option_count++] = arguments->options[i];
    }
    return 0;
}

int settings_freeze(struct manifest *manifest, const struct arguments *arguments,
                    const struct path_list *inputs, char **warnings, struct error *error)
{
    if (folder_make_temporary(&manifest->parameters, error) < 0)
        return -1;
    manifest->parameters_are_temporary = true;
    struct arguments given;
    int status = pick_settings(&given, manifest, arguments, NULL, error);
    if (status == 0)
        status = freeze(manifest, &given, inputs, manifest->parameters.text, manifest->settings,
                        warnings, error);
    arguments_free(&given);
    return status;
}

int settings_keep_copies(struct manifest *manifest, const char *directory, struct error *error)
{
    struct path kept = record_path(directory, PARAMETER_FOLDER);
    struct path_list names = {0};
    int status = folder_list(manifest->parameters.text, &names, error);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        size_t size;
        char *text = file_read(path_join(manifest->parameters.text, names.paths[i]).text,
                               LARGEST_PARAMETER_FILE, &size, error);
        status = text ? atomic_file_save(path_join(kept.text, names.paths[i]).text, text, size,
                                         true, error)
                      : -1;
        free(text);
    }
    path_list_free(&names);
    if (status < 0)
        return -1;
    folder_remove(manifest->parameters.text);
    manifest->parameters = kept;
    manifest->parameters_are_temporary = false;
    return 0;
}

/* Each is named OPTION-CHECKSUM, with an ending or without. */
static int check_copy(const char *folder, const char *name, struct error *error)
{
    const char *ending = strrchr(name, '.');
    size_t stem = ending && !strchr(ending, '-') ? (size_t)(ending - name) : strlen(name);
    char checksum[CHECKSUM_DIGITS + 1];
    if (stem <= CHECKSUM_DIGITS || name[stem - CHECKSUM_DIGITS - 1] != '-')
        return 0;
    snprintf(checksum, sizeof checksum, "%.*s", CHECKSUM_DIGITS, name + stem - CHECKSUM_DIGITS);
    return checksum_compare(path_join(folder, name).text, "", checksum, error);
}

int settings_check_copies(const struct manifest *manifest, struct error *error)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(manifest->settings); i++) {
        const char *copy = strstr(word_at(manifest->settings, i), PARAMETERS_PLACEHOLDER "/");
        if (copy)
            status =
                check_copy(manifest->parameters.text, copy + sizeof PARAMETERS_PLACEHOLDER, error);
    }
    return status;
}

/* An option may be repeated. */
static bool have_same_values(const json_t *a, const json_t *b, const char *name)
{
    for (size_t i = 0, k = 0;; i++, k++) {
        while (word_at(a, i) && !option_value_in(word_at(a, i), name))
            i++;
        while (word_at(b, k) && !option_value_in(word_at(b, k), name))
            k++;
        if (!word_at(a, i) || !word_at(b, k))
            return word_at(a, i) == word_at(b, k);
        if (strcmp(word_at(a, i), word_at(b, k)) != 0)
            return false;
    }
}

static const char *find_difference(const struct manifest *manifest, const struct arguments *given,
                                   const json_t *settings)
{
    json_t *frozen = workload_settings(manifest);
    bool preset = has_preset(description_of(manifest), given);
    const struct option_spec *spec = setting_options;
    for (; spec->name; spec++)
        if ((arguments_has(given, spec->name) ||
             (preset && settings_value(settings, spec->name))) &&
            !have_same_values(settings, frozen, spec->name))
            break;
    json_decref(frozen);
    return spec->name;
}

int settings_compare(const struct manifest *manifest, const struct arguments *arguments,
                     const struct path_list *inputs, const json_t *exempt, const char **different,
                     struct error *error)
{
    struct arguments given;
    struct path folder;
    json_t *settings = json_array();
    char *warnings = NULL;
    *different = NULL;
    int status = pick_settings(&given, manifest, arguments, exempt, error);
    if (status == 0 && given.option_count > 0 &&
        (status = folder_make_temporary(&folder, error)) == 0) {
        if ((status = freeze(manifest, &given, inputs, folder.text, settings, &warnings, error)) ==
            0)
            *different = find_difference(manifest, &given, settings);
        folder_remove(folder.text);
    }
    free(warnings);
    json_decref(settings);
    arguments_free(&given);
    return status;
}
