#include "jobs/cbmbatch/workload/settings.h"

#include "common/atomic_file.h"
#include "common/unpack_options.h"
#include "jobs/cbmbatch/checksum.h"
#include "jobs/cbmbatch/workload/description.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLACEHOLDER "{parameters}"

enum {
    CHECKSUM_DIGITS = 16,
    LARGEST_PARAMETER_FILE = 1 << 30
};

static const char *value_in(const char *word, const char *name)
{
    size_t length = strlen(name);
    if (!word || strncmp(word, "--", 2) != 0 || strncmp(word + 2, name, length) != 0)
        return NULL;
    const char *rest = word + 2 + length;
    return *rest == '=' ? rest + 1 : *rest ? NULL : rest;
}

static const char *word_at(const json_t *settings, size_t index)
{
    return json_string_value(json_array_get(settings, index));
}

const char *settings_value(const json_t *settings, const char *name)
{
    const char *value = NULL;
    for (size_t i = json_array_size(settings); !value && i-- > 0;)
        value = value_in(word_at(settings, i), name);
    return value;
}

static void add_replaced(struct words *words, const char *word, const char *old, const char *new)
{
    const char *found = strstr(word, old);
    if (found)
        words_addf(words, "%.*s%s%s", (int)(found - word), word, new, found + strlen(old));
    else
        words_add(words, word);
}

void settings_add_words(struct words *command, const struct manifest *manifest,
                        const char *const *left_out)
{
    for (size_t i = 0; i < json_array_size(manifest->settings); i++) {
        const char *word = word_at(manifest->settings, i);
        bool wanted = true;
        for (const char *const *name = left_out; name && *name; name++)
            wanted &= !value_in(word, *name);
        if (wanted)
            add_replaced(command, word, PLACEHOLDER, manifest->parameters.text);
    }
}

static bool is_setting(const struct option_spec *wanted, const char *exempt)
{
    for (const struct option_spec *spec = unpack_setting_options; spec->name; spec++)
        if (spec == wanted)
            return !exempt || strcmp(spec->name, exempt) != 0;
    return false;
}

struct freezing {
    const struct manifest *manifest;
    const struct arguments *arguments;
    const char *exempt, *folder;
    struct words others; /* options that come before the given ones */
    const struct path_list *inputs;
    size_t next_input;
    char *warnings; /* owned */
};

/* The inputs' names choose the section of a set-up file. The dataset's first input is among each
 * command's, so that all must lie in its section. */
static void add_names(struct words *command, struct freezing *freezing)
{
    const struct manifest *manifest = freezing->manifest;
    words_add(command, "--");
    if (manifest->count > 0)
        words_add(command, manifest->archives[0].path);
    else if (freezing->next_input > 0)
        words_add(command, freezing->inputs->paths[0]);
    workload_add_files(command, freezing->inputs, &freezing->next_input);
}

static void make_command(struct words *command, struct freezing *freezing)
{
    const struct manifest *manifest = freezing->manifest;
    const struct arguments *arguments = freezing->arguments;
    command->failed = freezing->others.failed;
    WORDS_ADD(command, manifest->program, manifest->workload, "--check", "--freeze",
              freezing->folder, "-o");
    words_addf(command, "output.%s", manifest->format);
    words_add_all(command, (const char *const *)freezing->others.items);
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *given = &arguments->options[i];
        if (is_setting(given->spec, freezing->exempt))
            words_addf(command, "--%s%s%s", given->spec->name, given->spec->value ? "=" : "",
                       given->value);
    }
    if (arguments_has(arguments, "setup"))
        add_names(command, freezing);
    else
        freezing->next_input = freezing->inputs->count;
}

static int take_answer(const struct freezing *freezing, const char *text, json_t *settings,
                       struct error *error)
{
    struct words frozen = {0};
    json_t *answer = json_loads(text, 0, NULL);
    for (size_t i = 0; word_at(answer, i); i++)
        add_replaced(&frozen, word_at(answer, i), freezing->folder, PLACEHOLDER);
    json_array_clear(settings);
    int status = 0;
    if (!json_is_array(answer) || frozen.count != json_array_size(answer) ||
        words_append_to_json(&frozen, settings) < 0)
        status = error_set(error, ERROR_UNAVAILABLE, "%s gave no usable list of settings: %.200s",
                           freezing->manifest->program, text);
    json_decref(answer);
    words_free(&frozen);
    return status;
}

/* Lets the workload put its words for the given settings into `settings`. */
static int freeze(struct freezing *freezing, json_t *settings, struct error *error)
{
    int status;
    do {
        struct words command = {0};
        struct process_output output;
        make_command(&command, freezing);
        status = workload_run_check(&command, &output, &freezing->warnings, error);
        if (status == 0)
            status = take_answer(freezing, output.out, settings, error);
        process_output_free(&output);
        words_free(&command);
    } while (status == 0 && freezing->next_input < freezing->inputs->count);
    return status;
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
        words_addf(frozen, "--%s=" PLACEHOLDER "/%s", name, copy);
        status = atomic_file_save(path_join(folder, copy).text, text, size, false, error);
    }
    free(text);
    return status;
}

/* For a workload with a description, whose program knows nothing of freezing. */
static int freeze_described(const json_t *description, const struct arguments *arguments,
                            const char *folder, json_t *settings, struct error *error)
{
    struct words frozen = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < arguments->option_count; i++) {
        const char *name = arguments->options[i].spec->name, *value = arguments->options[i].value;
        enum option_kind kind = description_option(description, name);
        if (kind == OPTION_FILE)
            status = freeze_file(&frozen, name, value, folder, error);
        else if (kind != OPTION_UNKNOWN)
            words_addf(&frozen, "--%s%s%s", name, kind == OPTION_VALUE ? "=" : "", value);
    }
    if (status == 0 && words_append_to_json(&frozen, settings) < 0)
        status = error_set(error, ERROR_USAGE, "the options must be valid UTF-8");
    words_free(&frozen);
    return status;
}

int settings_freeze(struct manifest *manifest, const struct arguments *arguments,
                    const struct path_list *inputs, char **warnings, struct error *error)
{
    if (folder_make_temporary(&manifest->parameters, error) < 0)
        return -1;
    manifest->parameters_are_temporary = true;
    if (manifest->description)
        return freeze_described(manifest->description, arguments, manifest->parameters.text,
                                manifest->settings, error);
    struct freezing freezing = {manifest, arguments, .folder = manifest->parameters.text,
                                .inputs = inputs};
    int status = freeze(&freezing, manifest->settings, error);
    if (arguments_has(arguments, "setup"))
        *warnings = freezing.warnings;
    else
        free(freezing.warnings);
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
        const char *copy = strstr(word_at(manifest->settings, i), PLACEHOLDER "/");
        if (copy)
            status = check_copy(manifest->parameters.text, copy + sizeof PLACEHOLDER, error);
    }
    return status;
}

/* An option may be repeated. */
static bool have_same_values(const json_t *a, const json_t *b, const char *name)
{
    for (size_t i = 0, k = 0;; i++, k++) {
        while (word_at(a, i) && !value_in(word_at(a, i), name))
            i++;
        while (word_at(b, k) && !value_in(word_at(b, k), name))
            k++;
        if (!word_at(a, i) || !word_at(b, k))
            return word_at(a, i) == word_at(b, k);
        if (strcmp(word_at(a, i), word_at(b, k)) != 0)
            return false;
    }
}

static int compare_described(const struct manifest *manifest, const struct arguments *arguments,
                             const char **different, struct error *error)
{
    struct path folder;
    if (folder_make_temporary(&folder, error) < 0)
        return -1;
    json_t *settings = json_array();
    int status = freeze_described(manifest->description, arguments, folder.text, settings, error);
    folder_remove(folder.text);
    for (size_t i = 0; status == 0 && i < arguments->option_count; i++) {
        *different = arguments->options[i].spec->name;
        status = !have_same_values(settings, manifest->settings, *different);
    }
    json_decref(settings);
    return status;
}

int settings_compare(const struct manifest *manifest, const struct arguments *arguments,
                     const struct path_list *inputs, const char *exempt, const char **different,
                     struct error *error)
{
    if (manifest->description)
        return compare_described(manifest, arguments, different, error);
    struct words given = {0};
    for (size_t i = 0; i < arguments->option_count; i++)
        if (is_setting(arguments->options[i].spec, exempt))
            words_add(&given, arguments->options[i].spec->name);
    if (given.count == 0)
        return given.failed ? error_no_memory(error) : 0;

    /* What is not given is as it was frozen. But a set-up file stands for other options, and the
     * frozen ones would override it. */
    bool has_setup = arguments_has(arguments, "setup");
    struct path folder;
    struct freezing freezing = {manifest, arguments, exempt, folder.text, .inputs = inputs};
    if (!has_setup)
        settings_add_words(&freezing.others, manifest, (const char *const *)given.items);
    json_t *settings = json_array();
    int status = folder_make_temporary(&folder, error);
    if (status == 0) {
        status = freeze(&freezing, settings, error);
        folder_remove(folder.text);
    }
    for (const struct option_spec *spec = unpack_setting_options; !status && spec->name; spec++) {
        bool counts = (arguments_has(arguments, spec->name) && is_setting(spec, exempt)) ||
                      (has_setup && settings_value(settings, spec->name));
        *different = spec->name;
        status = counts && !have_same_values(settings, manifest->settings, spec->name);
    }
    json_decref(settings);
    words_free(&freezing.others);
    free(freezing.warnings);
    words_free(&given);
    return status;
}
