#include "jobs/cbmbatch/workload/workload.h"

#include "jobs/cbmbatch/utf8.h"
#include "jobs/cbmbatch/workload/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#define WORKLOAD_PROGRAM "cbmunpack"

enum {
    MOST_FORMATS = 32,
    CHECK_SECONDS = 120,
    PATH_BYTES_PER_CHECK = 100000 /* well below what a command line may hold */
};

int workload_choose_format(const json_t *description, const struct arguments *arguments,
                           const char **format, struct error *error)
{
    static const char *const digi_formats[] = {"h5", "rra", "csv", NULL};
    const char *formats[MOST_FORMATS + 1] = {0};
    for (size_t i = 0; i < MOST_FORMATS; i++)
        formats[i] = description_item(description, "output_suffixes", i);
    const char *const *choices = description ? formats : digi_formats;
    int choice = 0;
    int status = arguments_choice(arguments, "format", choices, &choice, error);
    *format = choices[choice];
    return status;
}

const char *workload_unit(const struct manifest *manifest)
{
    return manifest->description ? description_text(manifest->description, "count") : "digis";
}

static struct path beside(const char *file, const char *name)
{
    struct path folder;
    snprintf(folder.text, PATH_MAX, "%.*s", (int)(basename(file) - file - 1), file);
    return path_join(folder.text, name);
}

static bool is_program(const char *path)
{
    struct stat file;
    return access(path, X_OK) == 0 && stat(path, &file) == 0 && !S_ISDIR(file.st_mode);
}

/* A node's PATH may differ, so a task gets the absolute path. */
static bool find_on_search_path(const char *name, struct path *program)
{
    for (const char *next = getenv("PATH"); next && *next;) {
        int length = (int)strcspn(next, ":");
        snprintf(program->text, PATH_MAX, "%.*s/%s", length, next, name);
        if (*next == '/' && is_program(program->text))
            return true;
        next += length + (next[length] != '\0');
    }
    return false;
}

int workload_find_described(const json_t *description, const char *configuration,
                            struct path *cbmbatch, struct path *program, struct error *error)
{
    if (!realpath("/proc/self/exe", cbmbatch->text))
        return error_errno(error, ERROR_UNAVAILABLE, "cannot find this program's own path");
    const char *name = description ? description_text(description, "program") : WORKLOAD_PROGRAM;
    bool is_bare = !strchr(name, '/');
    *program = *name == '/' ? path_join("/", name + 1)
                            : beside(is_bare ? cbmbatch->text : configuration, name);
    if (is_program(program->text))
        return 0;
    error_errno(error, ERROR_UNAVAILABLE, "%s", program->text);
    if (!is_bare)
        return error_remedy(error, "correct the workload's program in %s", configuration);
    if (description && find_on_search_path(name, program))
        return 0;
    return error_remedy(error, "%s belongs in the same folder as cbmbatch%s", name,
                        description ? ", or on the PATH" : "");
}

int workload_find_programs(struct path *cbmbatch, struct path *program, struct error *error)
{
    return workload_find_described(NULL, "", cbmbatch, program, error);
}

int workload_take_options(json_t *options, const struct arguments *arguments,
                          const struct option_spec *table, struct error *error)
{
    for (const struct option_spec *spec = table; spec->name; spec++) {
        const char *value = arguments_value(arguments, spec->name);
        if (!value)
            continue;
        if (!text_is_utf8(value))
            return error_set(error, ERROR_USAGE, "--%s: '%s' is not valid UTF-8", spec->name,
                             value);
        if (json_object_set_new(options, spec->name,
                                spec->value ? json_string(value) : json_true()))
            return error_no_memory(error);
    }
    return 0;
}

const char *workload_backend(const struct manifest *manifest, const json_t *options)
{
    const json_t *given = json_object_get(options, "backend");
    return json_string_value(given ? given : json_object_get(manifest->execution, "backend"));
}

static void add_options(struct words *command, const json_t *description, json_t *options,
                        const json_t *overriding)
{
    const char *name;
    json_t *value;
    json_object_foreach (options, name, value) {
        if (json_object_get(overriding, name) ||
            (description && !description_lists(description, "execution", name)))
            continue;
        if (json_is_string(value))
            words_addf(command, "--%s=%s", name, json_string_value(value));
        else
            words_addf(command, "--%s", name);
    }
}

static void add_all_options(struct words *command, const struct manifest *manifest, json_t *extra)
{
    settings_add_words(command, manifest, NULL);
    add_options(command, manifest->description, manifest->execution, extra);
    add_options(command, manifest->description, extra, NULL);
}

/* In one pass, so that a path which holds "{output}" stays as it is. */
static void add_filled_in(struct words *command, const char *word,
                          const struct workload_files *files)
{
    const char *const places[][2] = {{"{input}", files->input},
                                     {"{output}", files->output},
                                     {"{summary}", files->summary},
                                     {"{progress}", files->progress},
                                     {"{checkpoint}", files->checkpoint}};
    const size_t count = sizeof places / sizeof *places;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    while (out && *word) {
        size_t i = 0;
        while (i < count &&
               !(places[i][1] && strncmp(word, places[i][0], strlen(places[i][0])) == 0))
            i++;
        if (i < count)
            fputs(places[i][1], out);
        else
            fputc(*word, out);
        word += i < count ? strlen(places[i][0]) : 1;
    }
    if (out && fclose(out) == 0)
        words_add(command, text);
    else
        command->failed = true;
    free(text);
}

/* `key` names the description's list of words. */
static void add_described(struct words *command, const struct manifest *manifest, const char *key,
                          json_t *extra, const struct workload_files *files)
{
    const char *word;
    words_add(command, manifest->program);
    for (size_t i = 0; (word = description_item(manifest->description, key, i)); i++) {
        if (strcmp(word, "{options}") == 0)
            add_all_options(command, manifest, extra);
        else
            add_filled_in(command, word, files);
    }
    if (!description_lists(manifest->description, key, "{options}"))
        add_all_options(command, manifest, extra);
}

void workload_task_command(struct words *command, const struct manifest *manifest, json_t *extra,
                           const struct workload_files *files)
{
    if (manifest->description) {
        add_described(command, manifest, "arguments", extra, files);
        return;
    }
    WORDS_ADD(command, manifest->program, manifest->workload);
    add_all_options(command, manifest, extra);
    WORDS_ADD(command, "--histograms", files->histograms, "-o", files->output, "--summary",
              files->summary, "--progress", files->progress, files->input);
}

int workload_run_check(const struct words *command, struct process_output *output, char **warnings,
                       struct error *error)
{
    static const enum error_kind kinds[] = {ERROR_USAGE, ERROR_DAMAGED, ERROR_MISSING_INPUT,
                                            ERROR_CONFIGURATION};
    if (process_run(command, CHECK_SECONDS, output, error) < 0)
        return -1;
    if (output->exit_code == 0 && *output->err && !*warnings) {
        *warnings = output->err;
        output->err = NULL;
    }
    if (output->exit_code == 0)
        return 0;
    error_set(error, ERROR_UNAVAILABLE, "the settings were refused:\n%s", output->err);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (error_exit_code(kinds[i]) == output->exit_code)
            error->kind = kinds[i];
    return -1;
}

void workload_add_files(struct words *command, const struct path_list *files, size_t *next)
{
    for (size_t bytes = 0; *next < files->count && bytes < PATH_BYTES_PER_CHECK; ++*next) {
        words_add(command, files->paths[*next]);
        bytes += strlen(files->paths[*next]) + 1 + sizeof(char *);
    }
}

static int check_some(const struct manifest *manifest, json_t *extra, const struct path_list *files,
                      size_t *next, char **warnings, struct error *error)
{
    struct words command = {0};
    if (manifest->description) {
        add_described(&command, manifest, "check", extra, &(struct workload_files){0});
    } else {
        WORDS_ADD(&command, manifest->program, manifest->workload);
        add_all_options(&command, manifest, extra);
        WORDS_ADD(&command, "--check", "-o");
        words_addf(&command, "output.%s", manifest->format);
        words_add(&command, "--");
    }
    workload_add_files(&command, files, next);
    struct process_output output;
    int status = workload_run_check(&command, &output, warnings, error);
    process_output_free(&output);
    words_free(&command);
    return status;
}

int workload_check_files(const struct manifest *manifest, json_t *extra,
                         const struct path_list *files, char **warnings, struct error *error)
{
    *warnings = NULL;
    if (manifest->description && !description_item(manifest->description, "check", 0))
        return 0;
    size_t next = 0;
    do {
        if (check_some(manifest, extra, files, &next, warnings, error) < 0)
            return -1;
    } while (next < files->count);
    return 0;
}

int workload_check(const struct manifest *manifest, json_t *extra, size_t first, char **warnings,
                   struct error *error)
{
    /* Options may be complete only with a job file. An old one then stands in, and only a fault of
     * the options counts. */
    bool stands_in = manifest->description && first == manifest->count && first > 0;
    struct path_list files = {0};
    int status = 0;
    *warnings = NULL;
    for (size_t i = first - stands_in; status == 0 && i < manifest->count; i++)
        status = path_list_add(&files, manifest->archives[i].path, error);
    if (status == 0 && workload_check_files(manifest, extra, &files, warnings, error) < 0)
        status = stands_in && error->kind != ERROR_USAGE ? 0 : -1;
    path_list_free(&files);
    return status;
}

const char *workload_checksum_format(const struct manifest *manifest)
{
    return manifest->description ? "" : manifest->format;
}

int workload_verify(const struct manifest *manifest, const char *path, struct error *error)
{
    struct words command = {0};
    WORDS_ADD(&command, manifest->program, "verify", path);
    struct process_output output;
    int status = process_run(&command, 0, &output, error);
    if (status == 0 && output.exit_code != 0) {
        error_set(error, ERROR_DAMAGED, "%s", *output.err ? output.err : path);
        status = output.exit_code == EX_DATAERR ? 1 : -1;
    }
    process_output_free(&output);
    words_free(&command);
    return status;
}
