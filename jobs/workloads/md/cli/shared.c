#include "jobs/workloads/md/cli/commands.h"

#include "common/clock.h"

const struct option_spec shared_options[] = {
    EXECUTION_OPTIONS(""),
    {"summary", "FILE", "write results and times as JSON, also after a failure; - prints them", 0},
    {"no-sync", NULL, "do not wait until the files are on disk", 0},
    FORCE_OPTION,
    {0},
};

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

bool is_summary(const struct old_file *file)
{
    return is_summary_of(file, "lj-md");
}
