#include "node/job_folder.h"

#include "common/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

enum {
    PARENT_TRIES = 20,
    SECONDS_TO_REMOVE = 30
};

struct job_folder_path job_folder_path(const struct site *site, uint32_t job_id)
{
    struct job_folder_path path;
    snprintf(path.text, sizeof path.text, "%s/%" PRIu32, site->shared_memory_folder, job_id);
    return path;
}

int job_folder_open_parent(const struct site *site)
{
    struct stat status;
    int parent = open(site->shared_memory_folder, FOLDER_FLAGS);
    if (parent < 0 || (fstat(parent, &status) == 0 && status.st_uid == geteuid() &&
                       !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return parent;
    close(parent);
    return -1;
}

/* What a user has put in its place is moved aside. A folder of our own with loose permissions, such
 * as /dev/shm itself, is a mistake in the settings and stays. */
static int make_parent(const struct site *site, struct error *error)
{
    const char *path = site->shared_memory_folder;
    for (int try = 0; try < PARENT_TRIES; try++) {
        if (mkdir(path, 0755) != 0 && errno != EEXIST)
            return error_errno(error, ERROR_CANNOT_CREATE, "%s", path);
        int parent = job_folder_open_parent(site);
        if (parent >= 0)
            return parent;
        struct stat status;
        uint64_t tag = 0;
        char aside[PATH_MAX + 32];
        if (lstat(path, &status) != 0 || getrandom(&tag, sizeof tag, 0) < 0)
            continue;
        snprintf(aside, sizeof aside, "%s.foreign.%016" PRIx64, path, tag);
        if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
            renameat2(AT_FDCWD, path, AT_FDCWD, aside, RENAME_NOREPLACE);
    }
    return error_set(error, ERROR_CANNOT_CREATE, "%s: others can write to it", path);
}

int job_folder_make(const struct site *site, uint32_t job_id, uid_t uid, gid_t gid,
                    struct error *error)
{
    int parent = make_parent(site, error);
    if (parent < 0)
        return -1;
    struct job_folder_path path = job_folder_path(site, job_id);
    const char *name = basename(path.text);
    struct stat found;
    int status = 0;
    /* Without root's rights the folder cannot be given to another group, and need not be. */
    if ((fstatat(parent, name, &found, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(found.st_mode) ||
         found.st_uid != uid) &&
        (mkdirat(parent, name, 0700) != 0 ||
         fchownat(parent, name, uid, geteuid() == 0 ? gid : (gid_t)-1, AT_SYMLINK_NOFOLLOW) != 0))
        status = error_errno(error, ERROR_CANNOT_CREATE, "%s", path.text);
    close(parent);
    return status;
}

/* For a sandbox without root. Root needs no permission, and must change none by name. */
static bool make_accessible(int parent, const char *name)
{
    return geteuid() == 0 || fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Refuses a mount point. */
static DIR *open_below(int parent, const char *name)
{
    make_accessible(parent, name);
    struct stat above, below;
    int descriptor = openat(parent, name, FOLDER_FLAGS);
    DIR *folder = descriptor >= 0 && fstat(parent, &above) == 0 && fstat(descriptor, &below) == 0 &&
                          above.st_dev == below.st_dev
                      ? fdopendir(descriptor)
                      : NULL;
    if (!folder && descriptor >= 0)
        close(descriptor);
    return folder;
}

static const char *next_name(DIR *folder)
{
    const struct dirent *entry;
    while ((entry = readdir(folder)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        continue;
    return entry ? entry->d_name : NULL;
}

bool job_folder_has_entries(const struct site *site, uint32_t job_id)
{
    int parent = job_folder_open_parent(site);
    if (parent < 0)
        return false;
    struct job_folder_path path = job_folder_path(site, job_id);
    DIR *folder = open_below(parent, basename(path.text));
    bool found = folder && next_name(folder);
    if (folder)
        closedir(folder);
    close(parent);
    return found;
}

static bool remove_entry(int parent, const char *name)
{
    return unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

struct removal {
    int top;
    uint64_t lifted; /* numbers the folders that were moved up */
    double deadline;
    bool advanced;
};

/* Lifts full subfolders to the top, so that a tree of any depth needs two descriptors. */
static void dissolve(struct removal *removal, const char *name)
{
    DIR *folder = open_below(removal->top, name);
    if (!folder)
        return;
    for (const char *entry; clock_seconds() < removal->deadline && (entry = next_name(folder));) {
        char lifted[32];
        snprintf(lifted, sizeof lifted, ".lifted.%" PRIx64, removal->lifted++);
        if (remove_entry(dirfd(folder), entry) ||
            (make_accessible(dirfd(folder), entry) &&
             renameat2(dirfd(folder), entry, removal->top, lifted, RENAME_NOREPLACE) == 0))
            removal->advanced = true;
    }
    closedir(folder);
    removal->advanced |= remove_entry(removal->top, name);
}

static void empty(DIR *top)
{
    struct removal removal = {dirfd(top), 0, clock_seconds() + SECONDS_TO_REMOVE, true};
    if (getrandom(&removal.lifted, sizeof removal.lifted, 0) < 0)
        removal.lifted = 0;
    while (removal.advanced) {
        removal.advanced = false;
        rewinddir(top);
        for (const char *name; clock_seconds() < removal.deadline && (name = next_name(top));)
            if (remove_entry(removal.top, name))
                removal.advanced = true;
            else
                dissolve(&removal, name);
    }
}

int job_folder_remove(const struct site *site, uint32_t job_id, struct error *error)
{
    int parent = job_folder_open_parent(site);
    if (parent < 0)
        return 0;
    struct job_folder_path path = job_folder_path(site, job_id);
    const char *name = basename(path.text);
    DIR *top = open_below(parent, name);
    if (top) {
        /* Keeps a process that has outlived the job from filling it again. */
        if (fchown(dirfd(top), geteuid(), (gid_t)-1) == 0)
            fchmod(dirfd(top), 0700);
        empty(top);
        closedir(top);
    }
    int status = remove_entry(parent, name) || errno == ENOENT
                     ? 0
                     : error_errno(error, ERROR_WRITE, "cannot remove %s", path.text);
    close(parent);
    return status;
}
