#include "unpacker/tools/synth/parameter_folder.h"

#include "common/atomic_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FIRST_LINE "# Written by cbmunpack synth for its archives. Not for real data.\n"

bool is_synthetic_parameter_file(const struct old_file *file)
{
    return old_file_starts_with(file, FIRST_LINE);
}

static const char *name_of(const struct file_spec *spec)
{
    size_t period = 0;
    while (spec->in_folder[period + 1].name && spec->in_folder[period + 1].first_run <= SYNTH_RUN)
        period++;
    return spec->in_folder[period].name;
}

static bool is_on_disk(const struct folder_file *file)
{
    struct parameter_file old;
    struct error unread;
    bool is_same =
        parameter_file_read(&old, file->path, file->size, (struct warning_sink){0}, &unread) == 0 &&
        old.size == file->size && memcmp(old.bytes, file->text, file->size) == 0;
    parameter_file_free(&old);
    return is_same;
}

static void drop_last(struct parameter_folder *folder)
{
    struct folder_file *file = &folder->files[--folder->count];
    free(file->path);
    free(file->text);
    *file = (struct folder_file){0};
}

static int add_file(struct parameter_folder *folder, const struct simulated_file *source,
                    const void *state, struct error *error)
{
    struct folder_file *file = &folder->files[folder->count];
    if (asprintf(&file->path, "%s/%s", folder->path, name_of(source->spec)) < 0)
        return error_no_memory(error);
    folder->count++;
    FILE *out = open_memstream(&file->text, &file->size);
    if (!out)
        return error_no_memory(error);
    if (!source->takes_no_comment)
        fputs(FIRST_LINE, out);
    source->write(out, state);
    if (fclose(out) != 0)
        return error_no_memory(error);
    if (is_on_disk(file))
        drop_last(folder);
    return 0;
}

int parameter_folder_make(struct parameter_folder *folder, const char *path,
                          const struct simulators *simulators, struct error *error)
{
    if (!*path)
        return error_set(error, ERROR_USAGE, "--write-parameters needs the name of a folder");
    folder->path = path;
    for (const struct simulator *simulator = simulators->of;
         simulator < simulators->of + simulators->count; simulator++)
        for (const struct simulated_file *file = simulator->producer->simulation->files;
             file->spec && !simulator->has_no_files; file++)
            if (add_file(folder, file, simulator->state, error) < 0)
                return -1;
    return 0;
}

int parameter_folder_save(const struct parameter_folder *folder, bool sync, struct error *error)
{
    if (mkdir(folder->path, 0777) != 0 && errno != EEXIST)
        return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot make the folder", folder->path);
    for (const struct folder_file *file = folder->files; file < folder->files + folder->count;
         file++)
        if (atomic_file_save(file->path, file->text, file->size, sync, error) < 0)
            return -1;
    return 0;
}

void parameter_folder_free(struct parameter_folder *folder)
{
    while (folder->count > 0)
        drop_last(folder);
}
