#include "jobs/workloads/md/cli/commands.h"

#include "common/clock.h"
#include "common/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const struct option_spec shared_options[] = {
    EXECUTION_OPTIONS(""),
    {"summary", "FILE", "write results and times as JSON, also after a failure; - prints them", 0},
    {"no-sync", NULL, "do not wait until the files are on disk", 0},
    {0},
};

static bool have_same_inode(const char *first, const char *second, mode_t type)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && (a.st_mode & S_IFMT) == type &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Writes the folder of `path`, and returns the name in it. */
static const char *split_path(const char *path, char folder[PATH_MAX])
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(folder, PATH_MAX, "%.*s.", (int)(name - path), path);
    return name;
}

/* Also for files that do not exist yet. */
static bool is_same_file(const char *first, const char *second)
{
    char first_folder[PATH_MAX], second_folder[PATH_MAX];
    return have_same_inode(first, second, S_IFREG) ||
           (strcmp(split_path(first, first_folder), split_path(second, second_folder)) == 0 &&
            have_same_inode(first_folder, second_folder, S_IFDIR));
}

int check_distinct(const struct named_file *files, int input_count, struct error *error)
{
    for (const struct named_file *output = files + input_count; output->role; output++) {
        if (!output->path)
            continue;
        /* A slip such as "--thermo *.cfg" must not cost a job file. */
        if (text_ends_with(output->path, ".cfg"))
            return error_set(error, ERROR_USAGE, "%s: the %s must not be named like a job file",
                             output->path, output->role);
        for (const struct named_file *other = files; other < output; other++)
            if (other->path && is_same_file(other->path, output->path))
                return error_set(error, ERROR_USAGE, "%s: the %s would replace the %s",
                                 output->path, output->role, other->role);
    }
    return 0;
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
