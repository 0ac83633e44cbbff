#include "jobs/record/outputs.h"

#include "jobs/causes.h"
#include "jobs/checksum.h"
#include "jobs/record/attempt_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static json_t *list_extras(const struct attempt *attempt)
{
    return attempt->extras ? json_loads(attempt->extras, 0, NULL) : NULL;
}

static const char *text_in(const json_t *extra, const char *key)
{
    const char *text = json_string_value(json_object_get(extra, key));
    return text ? text : "";
}

static struct path path_of(const char *directory, const json_t *extra)
{
    const char *path = text_in(extra, "path");
    return *path == '/' ? path_join("/", path + 1) : path_join(directory, path);
}

int attempt_add_extra(const char *directory, struct attempt *attempt, const char *path,
                      struct error *error)
{
    struct stat file;
    char checksum[LABEL_SIZE];
    if (stat(path, &file) != 0)
        return error_errno(error, ERROR_WRITE, "%s", path);
    if (*path != '/' || !S_ISREG(file.st_mode))
        return error_set(error, ERROR_WRITE,
                         "%s: an extra output must be the absolute path of a file", path);
    if (checksum_file(path, "", checksum, error) < 0)
        return -1;
    const char *inside = path_inside(directory, path);
    json_t *extras = attempt->extras ? list_extras(attempt) : json_array();
    json_t *extra = json_pack("{ss sI ss}", "path", inside ? inside : path, "bytes",
                              (json_int_t)file.st_size, "checksum", checksum);
    char *text = json_array_append_new(extras, extra) == 0 ? json_dumps(extras, 0) : NULL;
    json_decref(extras);
    if (!text)
        return error_no_memory(error);
    if (strlen(text) > LONGEST_EXTRAS) {
        free(text);
        return error_set(error, ERROR_TOO_LARGE, "the list of extra outputs exceeds %d bytes",
                         LONGEST_EXTRAS);
    }
    free(attempt->extras);
    attempt->extras = text;
    return 0;
}

int attempt_verify_extras(const char *directory, const struct attempt *attempt, struct error *error)
{
    json_t *extras = list_extras(attempt);
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(extras); i++) {
        const json_t *extra = json_array_get(extras, i);
        status =
            checksum_compare(path_of(directory, extra).text, "", text_in(extra, "checksum"), error);
    }
    json_decref(extras);
    return status;
}

bool attempt_has_read(const struct attempt *attempt, const struct stat *input)
{
    /* A copy or a tape that keeps the time may drop its fraction. */
    int64_t modified = file_modified_ns(input), read = attempt->input_modified_ns;
    return input->st_size == attempt->input_size &&
           (modified == read || modified == read - read % 1000000000);
}

static const char *file_flaw(const char *path, int64_t bytes)
{
    /* A file system that does not answer says nothing about the files. */
    struct stat file;
    if (stat(path, &file) != 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? CAUSE_OUTPUT_MISSING : NULL;
    return S_ISREG(file.st_mode) && file.st_size == bytes ? NULL : CAUSE_OUTPUT_CHANGED;
}

static const char *extras_flaw(const char *directory, const struct attempt *attempt, char **flawed)
{
    json_t *extras = list_extras(attempt);
    const char *flaw = attempt->extras && !extras ? CAUSE_OUTPUT_CORRUPT : NULL;
    for (size_t i = 0; !flaw && i < json_array_size(extras); i++) {
        const json_t *extra = json_array_get(extras, i);
        struct path path = path_of(directory, extra);
        flaw = file_flaw(path.text, number_from_json(json_object_get(extra, "bytes")));
        if (flaw)
            *flawed = strdup(path.text);
    }
    json_decref(extras);
    return flaw;
}

const char *attempt_flaw(const char *directory, const struct manifest_archive *archive,
                         const struct attempt *attempt, struct marks marks, char **extra)
{
    const char *flaw = file_flaw(path_join(directory, archive->output).text, attempt->output_bytes);
    if (flaw || (flaw = extras_flaw(directory, attempt, extra)))
        return flaw;
    if (marks.has[MARK_CORRUPT])
        return CAUSE_OUTPUT_CORRUPT;
    /* An input may go to tape once it is unpacked, and then counts as it was last seen. */
    struct stat input;
    bool changed = stat(archive->path, &input) == 0 ? !attempt_has_read(attempt, &input)
                                                    : marks.has[MARK_OUTDATED];
    return changed ? CAUSE_INPUT_CHANGED : NULL;
}
