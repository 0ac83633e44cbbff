#include "jobs/workload.h"

#include "jobs/causes.h"
#include "jobs/settings.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#define WORKLOAD_PROGRAM "cbmunpack"

enum {
    CHECK_SECONDS = 120,
    SAMPLE_SECONDS = 20,
    PATH_BYTES_PER_CHECK = 100000, /* well below what a command line may hold */
    LARGEST_SUMMARY = 8 << 20
};

const char *const workload_formats[] = {"h5", "rra", "csv", NULL};

int workload_find_programs(struct path *cbmbatch, struct path *program, struct error *error)
{
    if (!realpath("/proc/self/exe", cbmbatch->text))
        return error_errno(error, ERROR_UNAVAILABLE, "cannot find this program's own path");
    struct path folder = *cbmbatch;
    *strrchr(folder.text, '/') = '\0';
    *program = path_join(folder.text, WORKLOAD_PROGRAM);
    if (access(program->text, X_OK) == 0)
        return 0;
    error_errno(error, ERROR_UNAVAILABLE, "%s", program->text);
    return error_remedy(error, WORKLOAD_PROGRAM " belongs in the same folder as cbmbatch");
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

static void add_options(struct words *command, json_t *options, const json_t *overriding)
{
    const char *name;
    json_t *value;
    json_object_foreach (options, name, value) {
        if (json_object_get(overriding, name))
            continue;
        if (json_is_string(value))
            words_addf(command, "--%s=%s", name, json_string_value(value));
        else
            words_addf(command, "--%s", name);
    }
}

void workload_start_command(struct words *command, const struct manifest *manifest, json_t *extra)
{
    WORDS_ADD(command, manifest->program, manifest->workload);
    settings_add_words(command, manifest, NULL);
    add_options(command, manifest->execution, extra);
    add_options(command, extra, NULL);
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

static int check_some(const struct manifest *manifest, json_t *extra, size_t *next, char **warnings,
                      struct error *error)
{
    struct words command = {0};
    workload_start_command(&command, manifest, extra);
    WORDS_ADD(&command, "--check", "-o");
    words_addf(&command, "output.%s", manifest->format);
    words_add(&command, "--");
    for (size_t bytes = 0; *next < manifest->count && bytes < PATH_BYTES_PER_CHECK; ++*next) {
        words_add(&command, manifest->archives[*next].path);
        bytes += strlen(manifest->archives[*next].path) + 1 + sizeof(char *);
    }
    struct process_output output;
    int status = workload_run_check(&command, &output, error);
    if (status == 0 && *output.err) {
        *warnings = output.err;
        output.err = NULL;
    }
    process_output_free(&output);
    words_free(&command);
    return status;
}

int workload_check(const struct manifest *manifest, json_t *extra, size_t first, char **warnings,
                   struct error *error)
{
    *warnings = NULL;
    do {
        if (check_some(manifest, extra, &first, warnings, error) < 0)
            return -1;
    } while (first < manifest->count && !*warnings);
    return 0;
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

bool workload_is_slow(const struct manifest *manifest, const json_t *options)
{
    const char *backend = workload_backend(manifest, options);
    return strcmp(manifest->format, "csv") == 0 ||
           (backend && strcasecmp(backend, "reference") == 0);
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

static void take_bare_exit(struct attempt *attempt, int exit_code)
{
    char message[128];
    const char *cause = CAUSE_CRASHED;
    int number = exit_code - EXIT_SIGNAL_BASE;
    if (number > 0 && number < NSIG)
        snprintf(message, sizeof message, "ended by signal %d (%s)", number, strsignal(number));
    else
        snprintf(message, sizeof message, "exit code %d without a usable summary", exit_code);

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
    attempt_set_outcome(attempt, cause, message);
}

void workload_take_result(struct attempt *attempt, int exit_code, const struct scratch *scratch)
{
    json_t *summary = read_summary(scratch->summary.text);
    attempt->exit_code = exit_code;
    attempt_take_counters(attempt, summary);

    const char *cause = text_in(summary, "cause");
    if (exit_code == 0 && !cause && attempt->digis != UNKNOWN)
        attempt_set_outcome(attempt, NULL, NULL);
    else if (cause && *cause && exit_code < EXIT_SIGNAL_BASE)
        attempt_set_outcome(attempt, cause, text_in(summary, "error"));
    else
        take_bare_exit(attempt, exit_code);
    attempt_take_progress(attempt, scratch->progress.text);
    json_decref(summary);
}
