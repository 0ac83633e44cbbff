/* Writes a file that appears under its name only when it is whole.
 *
 * The data go to a hidden neighbour, ".NAME.XXXXXXXX.partial", which its writer keeps locked. An
 * older file under the final name stays until the new one replaces it. */
#ifndef CBM_COMMON_ATOMIC_FILE_H
#define CBM_COMMON_ATOMIC_FILE_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>

/* May start as {0}. */
struct atomic_file {
    char *path;
    char *partial_path; /* NULL unless the file is open */
    int descriptor;
};

/* Permissions follow the umask. If `path` is a symbolic link, its target is replaced. Anything but
 * a regular file is refused. */
int atomic_file_open(struct atomic_file *file, const char *path, struct error *error);
int atomic_file_write(struct atomic_file *file, const void *data, size_t size, struct error *error);

/* Gives the file its name, with `sync` only after it is on disk. Closes it, also on failure. */
int atomic_file_commit(struct atomic_file *file, bool sync, struct error *error);

/* Removes the partial file. Does nothing if the file is not open. */
void atomic_file_discard(struct atomic_file *file);

/* Open, write and commit in one. */
int atomic_file_save(const char *path, const void *data, size_t size, bool sync,
                     struct error *error);

/* Removes the partial files of `path` that killed writers have left. Lists the folder. */
void atomic_file_sweep(const char *path);

#endif
