#include "jobs/cbmbatch/task/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOTE_FILE "attempt.json"

static int write_note(const char *folder, const char *directory, const struct attempt *attempt)
{
    struct error ignored;
    return record_replace(
        path_join(folder, NOTE_FILE).text,
        json_pack("{si ss sI sI}", "format_version", RECORD_FORMAT_VERSION, "directory", directory,
                  "position", (json_int_t)attempt->position, "number", (json_int_t)attempt->number),
        &ignored);
}

struct scratch scratch_prepare(const char *directory, const struct attempt *attempt)
{
    struct path work = attempt_work_folder(directory, attempt);
    const char *folder = getenv("CBM_SHM_DIR");
    if (!folder || *folder != '/' || write_note(folder, directory, attempt) < 0)
        folder = work.text;
    struct scratch scratch = {path_join(folder, SUMMARY_FILE), path_join(folder, PROGRESS_FILE)};
    /* Each new progress file is work for the metadata server, which all tasks share. */
    if (folder == work.text)
        setenv("CBM_PROGRESS_SECONDS", "60", 0);
    else
        scratch_clear(&scratch);
    return scratch;
}

void scratch_clear(const struct scratch *scratch)
{
    unlink(scratch->summary.text);
    unlink(scratch->progress.text);
}

int scratch_read_note(const char *folder, struct path *directory, struct attempt *attempt,
                      struct error *error)
{
    struct path path = path_join(folder, NOTE_FILE);
    json_t *note = record_read(path.text, error);
    if (!note)
        return error->kind == ERROR_MISSING_INPUT ? 1 : -1;
    const char *named = text_at(note, "directory");
    struct path pinned;
    snprintf(pinned.text, PATH_MAX, "%s", named ? named : "");
    *attempt = attempt_new(number_at(note, "position"), number_at(note, "number"));
    json_decref(note);
    if (pinned.text[0] != '/' || attempt->position < 0 || attempt->number < 1)
        return error_set(error, ERROR_DAMAGED, "%s: damaged: it names no attempt", path.text);
    return realpath(pinned.text, directory->text) ? 0 : 1;
}
