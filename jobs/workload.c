#include "jobs/workload.h"

#include "jobs/causes.h"
#include "jobs/settings.h"
#include "jobs/utf8.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#define WORKLOAD_PROGRAM "cbmunpack"

enum {
    MOST_FORMATS = 32,
    CHECK_SECONDS = 120,
    SAMPLE_SECONDS = 20,
    PATH_BYTES_PER_CHECK = 100000, /* well below what a command line may hold */
    LARGEST_SUMMARY = 8 << 20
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

int workload_run_check(const struct words *command, struct process_output *output,
                       struct error *error)
{
    static const enum error_kind kinds[] = {ERROR_USAGE, ERROR_DAMAGED, ERROR_MISSING_INPUT,
                                            ERROR_CONFIGURATION};
    if (process_run(command, CHECK_SECONDS, output, error) < 0)
        return -1;
    if (output->exit_code == 0)
        return 0;
    error_set(error, ERROR_UNAVAILABLE, "the settings were refused:\n%s", output->err);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (error_exit_code(kinds[i]) == output->exit_code)
            error->kind = kinds[i];
    return -1;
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
    for (size_t bytes = 0; *next < files->count && bytes < PATH_BYTES_PER_CHECK; ++*next) {
        words_add(&command, files->paths[*next]);
        bytes += strlen(files->paths[*next]) + 1 + sizeof(char *);
    }
    struct process_output output;
    int status = workload_run_check(&command, &output, error);
    if (status == 0 && *output.err && !*warnings) {
        *warnings = output.err;
        output.err = NULL;
    }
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
    /* cbmunpack only warns of names, and one such warning is enough. */
    size_t next = 0;
    do {
        if (check_some(manifest, extra, files, &next, warnings, error) < 0)
            return -1;
    } while (next < files->count && (manifest->description || !*warnings));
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

static json_t *read_summary(const char *path)
{
    struct error ignored;
    size_t size;
    char *text = file_read(path, LARGEST_SUMMARY, &size, &ignored);
    json_t *summary = text ? json_loadb(text, size, 0, NULL) : NULL;
    free(text);
    return summary;
}

static int64_t number_in(const json_t *summary, const char *key)
{
    return number_from_json(json_object_get(summary, key));
}

static const char *text_in(const json_t *summary, const char *key)
{
    return json_string_value(json_object_get(summary, key));
}

static double bytes_per_digi(const struct manifest *manifest)
{
    if (strcmp(manifest->format, "csv") == 0)
        return 32;
    if (!settings_value(manifest->settings, "compress"))
        return 8;
    return strcmp(manifest->format, "rra") == 0 ? 6.5 : 3.5;
}

struct size_sample workload_sample(const struct manifest *manifest, const char *path)
{
    struct size_sample sample = {-1, -1};
    if (manifest->description)
        return sample;
    struct words command = {0};
    WORDS_ADD(&command, manifest->program, manifest->workload);
    settings_add_words(&command, manifest, (const char *const[]){"skip", "limit", NULL});
    /* A login node's CPUs and GPUs are for everyone. */
    WORDS_ADD(&command, "--limit=1", "--backend=cpu", "--threads=1", "--summary", "-", path);
    const char *kept = settings_value(manifest->settings, "events-only") ? "event_digis" : "digis";
    struct process_output output;
    struct error ignored;
    if (process_run(&command, SAMPLE_SECONDS, &output, &ignored) == 0 && output.exit_code == 0) {
        json_t *summary = json_loads(output.out, 0, NULL);
        int64_t digis = number_in(summary, kept), bytes = number_in(summary, "archive_bytes");
        if (digis >= 0 && bytes > 0) {
            sample.output_per_timeslice = (double)digis * bytes_per_digi(manifest);
            sample.output_per_input_byte = sample.output_per_timeslice / (double)bytes;
        }
        json_decref(summary);
    }
    process_output_free(&output);
    words_free(&command);
    return sample;
}

double workload_estimate(const struct manifest *manifest, struct size_sample sample, int64_t size)
{
    double whole = sample.output_per_input_byte * (double)size;
    const char *limit = settings_value(manifest->settings, "limit");
    double limited = limit ? strtod(limit, NULL) * sample.output_per_timeslice : whole;
    return limited < whole ? limited : whole;
}

/* Whether format or backend take several times as long as the usual ones. */
static bool is_slow(const struct manifest *manifest, const json_t *options)
{
    const char *backend = workload_backend(manifest, options);
    return strcmp(manifest->format, "csv") == 0 ||
           (backend && strcasecmp(backend, "reference") == 0);
}

struct needs workload_needs(const struct manifest *manifest, const json_t *options, int64_t size,
                            bool gpu)
{
    struct needs needs =
        resources_estimate(size, manifest->description || is_slow(manifest, options), gpu);
    if (!manifest->description && strcmp(manifest->format, "rra") == 0 &&
        settings_value(manifest->settings, "compress"))
        needs.megabytes += resources_megabytes_for_digis(size);
    int64_t minutes = number_in(manifest->description, "minutes");
    int64_t megabytes = number_in(manifest->description, "megabytes");
    needs.minutes = minutes > 0 ? (uint64_t)minutes : needs.minutes;
    needs.megabytes = megabytes > 0 ? (uint64_t)megabytes : needs.megabytes;
    return needs;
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

static void take_bare_exit(struct attempt *attempt, int exit_code, bool has_summaries)
{
    char message[128];
    const char *cause = CAUSE_CRASHED;
    int number = exit_code - EXIT_SIGNAL_BASE;
    if (number > 0 && number < NSIG)
        snprintf(message, sizeof message, "ended by signal %d (%s)", number, strsignal(number));
    else
        snprintf(message, sizeof message, "exit code %d%s", exit_code,
                 has_summaries ? " without a usable summary" : "");

    if (number == SIGKILL)
        cause = CAUSE_KILLED;
    else if (number == SIGTERM || number == SIGINT || number == SIGHUP || exit_code == EX_TEMPFAIL)
        cause = CAUSE_INTERRUPTED;
    else if (number == SIGXFSZ)
        cause = error_kind_name(ERROR_DISK_FULL);
    else if (exit_code == EX_CANTCREAT || exit_code == EX_IOERR)
        cause = error_kind_name(ERROR_WRITE);
    else if (exit_code == EXIT_NOT_STARTED || exit_code == EX_USAGE)
        cause = CAUSE_NOT_STARTED;
    else if (exit_code == EX_DATAERR && !has_summaries)
        cause = CAUSE_BAD_INPUT;
    attempt_set_outcome(attempt, cause, message);
}

/* Other programs say "damaged" of all that they refuse, such as a time step that is too long. */
static const char *cause_in(const json_t *summary, const json_t *description)
{
    const char *cause = text_in(summary, "cause");
    if (!cause || !description)
        return cause;
    bool in_job_file = json_is_true(json_object_get(description, "job_files")) &&
                       strcmp(cause, error_kind_name(ERROR_CONFIGURATION)) == 0;
    return in_job_file || strcmp(cause, error_kind_name(ERROR_DAMAGED)) == 0 ? CAUSE_BAD_INPUT
                                                                             : cause;
}

void workload_take_result(const struct manifest *manifest, struct attempt *attempt, int exit_code,
                          const struct scratch *scratch)
{
    json_t *summary = read_summary(scratch->summary.text);
    attempt->exit_code = exit_code;
    attempt_take_counters(attempt, summary);
    const char *unit = workload_unit(manifest);
    if (manifest->description) {
        attempt->digis = unit ? number_in(summary, unit) : UNKNOWN;
        attempt->bytes = number_in(summary, "input_bytes");
    }

    const char *cause = cause_in(summary, manifest->description);
    if (exit_code == 0 && !cause && (!unit || attempt->digis != UNKNOWN))
        attempt_set_outcome(attempt, NULL, NULL);
    else if (cause && *cause && exit_code < EXIT_SIGNAL_BASE)
        attempt_set_outcome(attempt, cause, text_in(summary, "error"));
    else
        take_bare_exit(attempt, exit_code,
                       !manifest->description ||
                           description_uses(manifest->description, "{summary}"));
    if (!manifest->description || !summary)
        attempt_take_progress(attempt, scratch->progress.text);
    json_decref(summary);
}
