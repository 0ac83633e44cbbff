#include "common/compute/output_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_file_is_standard(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_file_is_stream(const char *path)
{
    struct stat status;
    return output_file_is_standard(path) ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

int output_file_check(const char *path, struct error *error)
{
    struct atomic_file file = {0};
    int status = output_file_is_stream(path) ? 0 : atomic_file_open(&file, path, error);
    atomic_file_discard(&file);
    return status;
}

int output_file_open(struct atomic_file *file, const char *path, struct error *error)
{
    if (!output_file_is_stream(path))
        return atomic_file_open(file, path, error);
    bool is_standard = output_file_is_standard(path);
    *file = (struct atomic_file){strdup(is_standard ? "standard output" : path), NULL, -1};
    if (!file->path)
        return error_no_memory(error);
    file->descriptor = is_standard ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
    return file->descriptor >= 0
               ? 0
               : error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot open", file->path);
}

int output_file_commit(struct atomic_file *file, bool sync, struct error *error)
{
    return file->partial_path ? atomic_file_commit(file, sync, error) : 0;
}

void output_file_close(struct atomic_file *file)
{
    atomic_file_discard(file);
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
    *file = (struct atomic_file){0};
}
