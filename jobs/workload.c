#include "jobs/workload.h"

#include "jobs/causes.h"
#include "jobs/process.h"
#include "jobs/record/attempt_file.h"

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
        /* Tasks run in another folder. */
        struct path file;
        if (spec->value && strstr(spec->value, "FILE") && realpath(value, file.text))
            value = file.text;
        if (!text_is_utf8(value))
            return error_set(error, ERROR_USAGE, "--%s: '%s' is not valid UTF-8", spec->name,
                             value);
        if (json_object_set_new(options, spec->name,
                                spec->value ? json_string(value) : json_true()))
            return error_no_memory(error);
    }
    return 0;
}

void workload_add_options(struct words *command, json_t *options)
{
    const char *name;
    json_t *value;
    json_object_foreach (options, name, value) {
        if (json_is_string(value))
            words_addf(command, "--%s=%s", name, json_string_value(value));
        else
            words_addf(command, "--%s", name);
    }
}

static json_t *all_options(const struct manifest *manifest, json_t *extra)
{
    json_t *options = json_copy(manifest->settings);
    if (json_object_update(options, manifest->execution) == 0 &&
        (!extra || json_object_update(options, extra) == 0))
        return options;
    json_decref(options);
    return NULL;
}

/* Takes over `options`. */
static void start_command(struct words *command, const struct manifest *manifest, json_t *options)
{
    words_add(command, manifest->program);
    words_add(command, manifest->workload);
    command->failed |= !options;
    workload_add_options(command, options);
    json_decref(options);
}

void workload_start_command(struct words *command, const struct manifest *manifest, json_t *extra)
{
    start_command(command, manifest, all_options(manifest, extra));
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
    int status = process_run(&command, CHECK_SECONDS, &output, error);
    if (status == 0 && output.exit_code != 0) {
        status = error_set(error, output.exit_code == EX_USAGE ? ERROR_USAGE : ERROR_UNAVAILABLE,
                           "the settings were refused:\n%s", output.err);
    } else if (status == 0 && *output.err) {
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
    return json_object_get(manifest->settings, "compress") ? 3.5 : 8;
}

struct size_sample workload_sample(const struct manifest *manifest, const char *path)
{
    struct size_sample sample = {-1, -1};
    const char *scratch = getenv("TMPDIR");
    struct path summary_path = path_join(scratch && *scratch ? scratch : "/tmp", "cbmbatch.XXXXXX");
    int descriptor = mkstemp(summary_path.text);
    if (descriptor < 0)
        return sample;
    close(descriptor);

    /* A login node has no GPU, and its CPUs are for everyone. */
    json_t *options = json_copy(manifest->settings);
    json_object_del(options, "skip");
    json_object_del(options, "limit");
    struct words command = {0};
    start_command(&command, manifest, options);
    WORDS_ADD(&command, "--limit=1", "--threads=1", "--no-sync", "--summary", summary_path.text,
              path);
    struct process_output output;
    struct error ignored;
    if (process_run(&command, SAMPLE_SECONDS, &output, &ignored) == 0 && output.exit_code == 0) {
        json_t *summary = read_summary(summary_path.text);
        int64_t digis = number_in(summary, "digis"), bytes = number_in(summary, "archive_bytes");
        if (digis >= 0 && bytes > 0) {
            sample.output_per_timeslice = (double)digis * bytes_per_digi(manifest);
            sample.output_per_input_byte = sample.output_per_timeslice / (double)bytes;
        }
        json_decref(summary);
    }
    process_output_free(&output);
    words_free(&command);
    unlink(summary_path.text);
    return sample;
}

double workload_estimate(const struct manifest *manifest, struct size_sample sample, int64_t size)
{
    double whole = sample.output_per_input_byte * (double)size;
    const char *limit = text_in(manifest->settings, "limit");
    double limited = limit ? strtod(limit, NULL) * sample.output_per_timeslice : whole;
    return limited < whole ? limited : whole;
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

void workload_take_result(struct attempt *attempt, int exit_code, const char *summary_path)
{
    json_t *summary = read_summary(summary_path);
    attempt->exit_code = exit_code;
    attempt->bytes = number_in(summary, "archive_bytes");
    attempt->timeslices = number_in(summary, "timeslices");
    attempt->digis = number_in(summary, "digis");
    attempt->truncated = number_in(summary, "truncated");
    label_set(attempt->backend, text_in(summary, "backend"));
    label_set(attempt->device, text_in(summary, "device"));
    if (json_is_object(summary))
        attempt->summary = json_dumps(summary, JSON_REAL_PRECISION(15));

    const char *cause = text_in(summary, "cause");
    if (exit_code == 0 && !cause && attempt->digis != UNKNOWN)
        attempt_set_outcome(attempt, NULL, NULL);
    else if (cause && *cause && exit_code < EXIT_SIGNAL_BASE)
        attempt_set_outcome(attempt, cause, text_in(summary, "error"));
    else
        take_bare_exit(attempt, exit_code);
    json_decref(summary);
}
