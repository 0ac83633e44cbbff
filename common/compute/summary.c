#include "common/compute/summary.h"

#include "common/compute/output_file.h"
#include "common/version.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    SUMMARY_FORMAT_VERSION = 1
};

static void add_failure(json_t *summary, const struct error *failure)
{
    json_object_set_new(summary, "error", json_from_text(failure->message));
    if (failure->remedy[0])
        json_object_set_new(summary, "remedy", json_from_text(failure->remedy));
    json_object_set_new(summary, "cause", json_string(error_kind_name(failure->kind)));
    json_object_set_new(summary, "exit_code", json_integer(error_exit_code(failure->kind)));
}

json_t *summary_create(const struct summary_basics *basics)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    // clang-format off
    json_t *summary = json_pack("{si ss ss ss ss si s{sf} sI}",
        "format_version", SUMMARY_FORMAT_VERSION,
        "program", basics->program,
        "version", CBM_VERSION,
        "backend", backend_names[basics->execution.backend],
        "simd", simd_names[basics->execution.simd],
        "threads", basics->execution.threads,
        "seconds", "total", basics->seconds,
        "peak_memory_bytes", (json_int_t)usage.ru_maxrss * 1024);
    // clang-format on
    if (basics->device && *basics->device)
        json_object_set_new(summary, "device", json_from_text(basics->device));
    if (basics->failure)
        add_failure(summary, basics->failure);
    return summary;
}

void summary_add_file(json_t *summary, const char *key, const char *path)
{
    char absolute[PATH_MAX];
    struct stat file;
    if (!path || strcmp(path, "-") == 0 || !realpath(path, absolute) ||
        stat(absolute, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    if (!json_object_get(summary, key))
        json_object_set_new(summary, key, json_array());
    json_array_append_new(json_object_get(summary, key), json_string(absolute));
}

bool is_summary_of(const struct old_file *file, const char *program)
{
    char line[64];
    snprintf(line, sizeof line, "\"program\": \"%s\"", program);
    return old_file_starts_with(file, SUMMARY_START) && old_file_contains(file, line);
}

int summary_check(const char *path, struct error *error)
{
    return path ? output_file_check(path, error) : 0;
}

static int save_text(const char *path, const char *text, bool sync, struct error *error)
{
    /* It must follow what the program has printed so far. */
    if (output_file_is_standard(path)) {
        fputs(text, stdout);
        return 0;
    }
    struct atomic_file file;
    int status = -1;
    if (output_file_open(&file, path, error) == 0 &&
        atomic_file_write(&file, text, strlen(text), error) == 0)
        status = output_file_commit(&file, sync, error);
    output_file_close(&file);
    return status;
}

int summary_write(const char *path, json_t *summary, int digits, bool sync, struct error *error)
{
    char *object = json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION((size_t)digits));
    char *text = NULL;
    int status = -1;
    if (object && asprintf(&text, "%s\n", object) >= 0) {
        status = save_text(path, text, sync, error);
        free(text);
    } else {
        error_no_memory(error);
    }
    free(object);
    json_decref(summary);
    return status;
}
