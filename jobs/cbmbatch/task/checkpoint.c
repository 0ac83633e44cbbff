#include "jobs/cbmbatch/task/checkpoint.h"

#include "jobs/cbmbatch/record/outputs.h"
#include "jobs/cbmbatch/workload/description.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define STAMP_FILE "input"

enum {
    MICROSECONDS_BETWEEN_TRIES = 100000,
    LOCK_TRIES = 600 /* longer than a task takes to notice its end and stop its workload */
};

static int take_lock(int lock, const char *folder, struct error *error)
{
    /* A node that has no locks on this file system goes on without. */
    for (int try = 0; flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; try++) {
        if (try == LOCK_TRIES)
            return error_set(error, ERROR_TRY_AGAIN, "%s: an earlier attempt still uses it",
                             folder);
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    return 0;
}

/* Removes the workload's files, or moves them to the folder `aside`. */
static int empty(const struct checkpoint_folder *folder, const char *aside, struct error *error)
{
    struct path_list names = {0};
    int status = folder_list(folder->path.text, &names, error);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        struct path path = path_join(folder->path.text, names.paths[i]);
        if (strcmp(names.paths[i], STAMP_FILE) != 0 &&
            (aside ? rename(path.text, path_join(aside, names.paths[i]).text)
                   : remove(path.text)) != 0)
            status = error_errno(error, ERROR_WRITE, "%s: cannot remove", path.text);
    }
    path_list_free(&names);
    return status;
}

static int start_anew(const struct checkpoint_folder *folder, const char *stamp,
                      struct error *error)
{
    if (empty(folder, NULL, error) < 0)
        return -1;
    if (pwrite(folder->lock, stamp, strlen(stamp), 0) != (ssize_t)strlen(stamp) ||
        fsync(folder->lock) != 0)
        return error_errno(error, ERROR_WRITE, "%s/" STAMP_FILE ": cannot write",
                           folder->path.text);
    return 0;
}

int checkpoint_set_aside(struct checkpoint_folder *folder, struct error *error)
{
    char aside[PATH_MAX + sizeof ".damaged"];
    snprintf(aside, sizeof aside, "%s.damaged", folder->path.text);
    folder_remove(aside);
    mkdir(aside, 0777);
    folder->resumes = false;
    return empty(folder, aside, error);
}

int checkpoint_open(struct checkpoint_folder *folder, const char *directory,
                    const struct attempt *attempt, const char *stamp, struct error *error)
{
    struct path path = record_path(directory, "checkpoints/%" PRId64, attempt->position);
    struct path stamp_file = path_join(path.text, STAMP_FILE);
    /* Not its parents: they would bring a deleted dataset back. */
    mkdir(record_path(directory, "checkpoints").text, 0777);
    mkdir(path.text, 0777);
    int lock = open(stamp_file.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
        return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create", stamp_file.text);
    *folder = (struct checkpoint_folder){.path = path, .lock = lock};
    if (take_lock(lock, path.text, error) < 0)
        return -1;
    char found[LABEL_SIZE] = "";
    if (pread(lock, found, sizeof found - 1, 0) < 0)
        return error_errno(error, ERROR_READ, "%s: cannot read", stamp_file.text);
    if (strcmp(found, stamp) != 0)
        return start_anew(folder, stamp, error);
    folder->resumes = access(path_join(path.text, CHECKPOINT_FILE).text, F_OK) == 0;
    return 0;
}

int checkpoint_hand_over(const struct checkpoint_folder *folder, const char *directory,
                         struct attempt *attempt, const struct manifest *manifest,
                         struct error *error)
{
    const char *output = manifest->archives[0].output, *suffix;
    struct path work = attempt_work_folder(directory, attempt);
    struct path made = path_join(folder->path.text, output);
    if (link(made.text, path_join(work.text, output).text) != 0)
        return error_errno(error, ERROR_WRITE, "%s", made.text);
    for (size_t i = 0; (suffix = description_item(manifest->description, "extra_suffixes", i));
         i++) {
        struct path name = manifest_extra_name(manifest, output, suffix);
        struct path draft = path_join(work.text, name.text),
                    place = path_join(directory, name.text);
        made = path_join(folder->path.text, name.text);
        if (access(made.text, F_OK) != 0)
            continue;
        /* Through the work folder, so that an attempt that was ended cannot publish. */
        if (link(made.text, draft.text) != 0 || rename(draft.text, place.text) != 0)
            return error_errno(error, ERROR_WRITE, "%s: cannot write", place.text);
        /* rename leaves both names if they are the same file already. */
        unlink(draft.text);
        if (attempt_add_extra(directory, attempt, place.text, error) < 0)
            return -1;
    }
    return 0;
}

void checkpoint_close(struct checkpoint_folder *folder, bool remove)
{
    if (!folder->path.text[0])
        return;
    close(folder->lock);
    if (remove)
        folder_remove(folder->path.text);
    folder->path.text[0] = '\0';
}
