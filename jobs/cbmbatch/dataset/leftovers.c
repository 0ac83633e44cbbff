#include "jobs/cbmbatch/dataset/leftovers.h"

#include "common/text.h"
#include "jobs/cbmbatch/file_system.h"
#include "jobs/cbmbatch/record/attempt_file.h"

#include <unistd.h>

enum {
    LONGEST_WRITE_SECONDS = 3600
};

static bool is_partial(const char *name)
{
    return name[0] == '.' && text_ends_with(name, ".partial");
}

/* The attempt that a name starts with, if it has ended. */
static const struct attempt *ended_attempt(const struct dataset *dataset, const char *name)
{
    int64_t position, number;
    if (!attempt_parse_name(name, &position, &number) || (size_t)position >= dataset->count ||
        (size_t)number > dataset->archives[position].attempt_count)
        return NULL;
    const struct attempt *attempt = &dataset->archives[position].attempts[number - 1].attempt;
    return attempt->stage >= STAGE_RESULT ? attempt : NULL;
}

/* Under a lock that does not reach other nodes, a young file may still have its writer. */
static bool is_abandoned(const char *path)
{
    struct stat file;
    return path_lock_reach(path) != LOCKS_STAY_ON_A_NODE ||
           (stat(path, &file) == 0 && time_now() / 1000 - file.st_mtime > LONGEST_WRITE_SECONDS);
}

/* For folders that are written only under the lock. */
static void remove_partial_files(const char *folder)
{
    struct path_list names = {0};
    struct error ignored;
    folder_list(folder, &names, &ignored);
    for (size_t i = 0; i < names.count; i++)
        if (is_partial(names.paths[i]) && is_abandoned(path_join(folder, names.paths[i]).text))
            unlink(path_join(folder, names.paths[i]).text);
    path_list_free(&names);
}

void remove_leftovers(const struct dataset *dataset, const struct path_list *attempt_names)
{
    const char *directory = dataset->directory;
    remove_partial_files(record_path(directory, ".").text);
    remove_partial_files(record_path(directory, "submissions").text);
    for (size_t i = 0; i < attempt_names->count; i++) {
        const char *name = attempt_names->paths[i];
        if (is_partial(name) && ended_attempt(dataset, name + 1))
            unlink(record_path(directory, "attempts/%s", name).text);
    }
    struct path_list names = {0};
    struct error ignored;
    folder_list(record_path(directory, "work").text, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        const struct attempt *attempt = ended_attempt(dataset, names.paths[i]);
        if (attempt)
            attempt_remove_work_folder(directory, attempt);
    }
    path_list_free(&names);
}
