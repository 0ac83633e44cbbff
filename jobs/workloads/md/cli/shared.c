#include "jobs/workloads/md/cli/commands.h"

#include "common/clock.h"
#include "common/text.h"

const struct option_spec shared_options[] = {
    EXECUTION_OPTIONS(""),
    {"summary", "FILE", "write results and times as JSON, also after a failure; - prints them", 0},
    {"no-sync", NULL, "do not wait until the files are on disk", 0},
    {0},
};

int check_distinct(const struct file_use *files, size_t count, struct error *error)
{
    /* A slip such as "--thermo *.cfg" must not cost a job file. */
    for (const struct file_use *file = files; file < files + count; file++)
        if (file->is_written && file->path && text_ends_with(file->path, ".cfg"))
            return error_set(error, ERROR_USAGE, "%s: %s must not be named like a job file",
                             file->path, file->role);
    return file_uses_check(files, count, error);
}

json_t *start_summary(const struct placement *placement, double start, const struct error *failure)
{
    return summary_create(&(struct summary_basics){
        PROGRAM_NAME, placement->execution, placement->gpu.name, clock_seconds() - start, failure});
}

int finish_summary(const struct arguments *arguments, json_t *summary, int status)
{
    const char *path = arguments_value(arguments, "summary");
    struct error error;
    if (!path) {
        json_decref(summary);
    } else if (summary_write(path, summary, EXACT_DIGITS, !arguments_has(arguments, "no-sync"),
                             &error) < 0) {
        int code = program_report(&error);
        return status < 0 ? status : code;
    }
    return status;
}
