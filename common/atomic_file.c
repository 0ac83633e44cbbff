#include "common/atomic_file.h"

#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL_ENDING ".partial"

/* A long name is shortened in its partial file's name, which must fit NAME_MAX too. */
enum {
    TAG_DIGITS = 8,
    NAME_KEPT = NAME_MAX - 2 - TAG_DIGITS - (sizeof PARTIAL_ENDING - 1)
};

/* As in Linux. */
enum {
    MOST_LINKS = 40
};

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int open_folder_of(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name_of(path) - path), path);
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Follows links, so that the file lands on the disk that the user pointed it to. Unlike realpath,
 * this also reaches a target that does not exist yet. */
static char *final_path(const char *path)
{
    char *current = strdup(path);
    for (int links = 0; current && links <= MOST_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(current, target, sizeof target);
        if (length <= 0)
            return current;
        int folder_length = target[0] == '/' ? 0 : (int)(name_of(current) - current);
        char *next = NULL;
        if (asprintf(&next, "%.*s%.*s", folder_length, current, (int)length, target) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    errno = current ? ELOOP : ENOMEM;
    free(current);
    return NULL;
}

static void release(struct atomic_file *file)
{
    free(file->path);
    free(file->partial_path);
    *file = (struct atomic_file){0};
}

static int create_partial(struct atomic_file *file)
{
    const char *name = name_of(file->path);
    if (strlen(name) > NAME_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    uint32_t tag = 0;
    char *partial = NULL;
    if (getentropy(&tag, sizeof tag) != 0 ||
        asprintf(&partial, "%.*s.%.*s.%0*x" PARTIAL_ENDING, (int)(name - file->path), file->path,
                 NAME_KEPT, name, TAG_DIGITS, tag) < 0)
        return -1;
    file->partial_path = partial;
    file->descriptor = open(partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        return -1;
    /* Where the file system has no locks, a sweep cannot take one either and removes nothing. */
    flock(file->descriptor, LOCK_EX | LOCK_NB);
    return 0;
}

int atomic_file_open(struct atomic_file *file, const char *path, struct error *error)
{
    *file = (struct atomic_file){0};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, ERROR_CANNOT_CREATE, "%s: cannot create: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    file->path = final_path(path);
    if (file->path && create_partial(file) == 0)
        return 0;
    error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create", path);
    release(file);
    return -1;
}

int atomic_file_write(struct atomic_file *file, const void *data, size_t size, struct error *error)
{
    for (const char *next = data; size > 0;) {
        ssize_t written = write(file->descriptor, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return error_errno(error, ERROR_WRITE, "%s: cannot write", file->path);
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

/* Network file systems report a failed write on close. A duplicate is closed, to keep the lock. */
static int flush(int descriptor, bool sync)
{
    if (sync && fsync(descriptor) != 0)
        return -1;
    int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return duplicate < 0 ? -1 : close(duplicate);
}

int atomic_file_commit(struct atomic_file *file, bool sync, struct error *error)
{
    if (flush(file->descriptor, sync) != 0 || rename(file->partial_path, file->path) != 0) {
        error_errno(error, ERROR_WRITE, "%s: cannot write", file->path);
        atomic_file_discard(file);
        return -1;
    }
    /* The file is whole and in place even where a folder cannot be read or synced. */
    int folder = sync ? open_folder_of(file->path) : -1;
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    close(file->descriptor);
    release(file);
    return 0;
}

void atomic_file_discard(struct atomic_file *file)
{
    if (!file->partial_path)
        return;
    unlink(file->partial_path);
    close(file->descriptor);
    release(file);
}

int atomic_file_save(const char *path, const void *data, size_t size, bool sync,
                     struct error *error)
{
    struct atomic_file file;
    if (atomic_file_open(&file, path, error) < 0)
        return -1;
    if (atomic_file_write(&file, data, size, error) == 0)
        return atomic_file_commit(&file, sync, error);
    atomic_file_discard(&file);
    return -1;
}

static bool is_partial_of(const char *entry, const char *name)
{
    size_t kept = strnlen(name, NAME_KEPT);
    return strlen(entry) == kept + 2 + TAG_DIGITS + strlen(PARTIAL_ENDING) && entry[0] == '.' &&
           strncmp(entry + 1, name, kept) == 0 && entry[kept + 1] == '.' &&
           text_ends_with(entry, PARTIAL_ENDING);
}

static void sweep_folder(DIR *folder, const char *name)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_partial_of(entry->d_name, name))
            continue;
        int partial = openat(dirfd(folder), entry->d_name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (partial < 0)
            continue;
        if (flock(partial, LOCK_EX | LOCK_NB) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(partial);
    }
}

void atomic_file_sweep(const char *path)
{
    char *target = final_path(path);
    int descriptor = target ? open_folder_of(target) : -1;
    DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (folder) {
        sweep_folder(folder, name_of(target));
        closedir(folder);
    } else if (descriptor >= 0) {
        close(descriptor);
    }
    free(target);
}
