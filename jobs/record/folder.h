/* The record of a dataset: the subfolder "cbmbatch" of its output folder. docs/database.md lists
 * what it holds. Everywhere, `directory` is the output folder. */
#ifndef CBM_JOBS_RECORD_FOLDER_H
#define CBM_JOBS_RECORD_FOLDER_H

#include "common/error.h"
#include "common/path_list.h"

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define RECORD_FOLDER "cbmbatch"
#define PARAMETER_FOLDER "parameters"

enum {
    RECORD_FORMAT_VERSION = 1,
    LARGEST_RECORD = 64 << 20,
    LONGEST_DIRECTORY = PATH_MAX - 1024 /* leaves room for all that lies below it */
};

struct path {
    char text[PATH_MAX];
};

struct path path_join(const char *folder, const char *name);
struct path record_path(const char *directory, const char *format, ...) PRINTF_LIKE(2);

/* Makes the output folder, its parents and the record's folders, as far as they are missing. */
int record_create(const char *directory, struct error *error);

/* Takes the lock of those who change a dataset; tasks need none. Returns a descriptor to close,
 * or -1, with ERROR_TRY_AGAIN if it is held and `wait` is false. Child processes inherit it, so
 * that an sbatch which outlives its caller still holds it. */
int record_lock(const char *directory, bool wait, struct error *error);

/* Adds the names in a folder, unsorted. */
int folder_list(const char *folder, struct path_list *names, struct error *error);

/* Makes it and its parents, as far as they are missing. */
int folder_make(struct path folder, struct error *error);
/* Makes a private folder in TMPDIR, and gives its real path. */
int folder_make_temporary(struct path *folder, struct error *error);
/* Removes a folder that holds only files. */
void folder_remove(const char *folder);

/* Reads a file or a pipe to its end. Returns a string for the caller to free, or NULL. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *error);

int64_t file_changed_ns(const struct stat *file);
int64_t file_modified_ns(const struct stat *file);

/* Reads an object, and checks its format_version. Returns NULL with ERROR_MISSING_INPUT,
 * ERROR_READ, ERROR_DAMAGED, or ERROR_CONFIGURATION for a newer format. */
json_t *record_read(const char *path, struct error *error);
json_t *record_parse(const char *path, const char *text, size_t size, struct error *error);

/* These take over `object`, which may be NULL for want of memory. */
int record_replace(const char *path, json_t *object, struct error *error);
/* Of all who try, on any node, one gets 0. The others get 1, and the file stays as it is. */
int record_write_once(const char *path, json_t *object, bool sync, struct error *error);

/* Writes a shell script that runs `command`, which ends with NULL, with its own arguments added. */
int record_save_script(const char *path, const char *const *command, struct error *error);

/* Fills `text` with `digits` random hexadecimal digits, at most 32. */
int random_hex(char *text, size_t digits, struct error *error);

/* Times are milliseconds since 1970, and ISO 8601 in UTC in JSON. Unknown is -1, and null. */
int64_t time_now(void);
json_t *time_to_json(int64_t time);
int64_t time_from_json(const json_t *text);

json_t *number_to_json(int64_t number);
int64_t number_from_json(const json_t *number);

#endif
