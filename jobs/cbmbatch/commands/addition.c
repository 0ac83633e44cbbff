#include "jobs/cbmbatch/commands/addition.h"

#include "common/program.h"
#include "common/text.h"
#include "jobs/cbmbatch/dataset/entries.h"
#include "jobs/cbmbatch/dataset/wording.h"
#include "jobs/cbmbatch/workload/job_outputs.h"
#include "jobs/cbmbatch/workload/options.h"
#include "jobs/cbmbatch/workload/sweep.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WARNING_LINES = 6
};

static void say_warnings(const char *text)
{
    for (int lines = 0; text && *text; lines++) {
        if (lines == MOST_WARNING_LINES) {
            program_say("further warnings are left out");
            return;
        }
        int length = (int)strcspn(text, "\n");
        fprintf(stderr, "%.*s\n", length, text);
        text += length + (text[length] != '\0');
    }
}

/* The job files are kept only once the workload has accepted them. */
static int append_sweep(struct dataset *dataset, struct addition *addition, json_t *execution,
                        char **warnings, struct error *error)
{
    struct manifest *manifest = &dataset->manifest;
    const char *directory = dataset->directory;
    struct sweep sweep = {0};
    struct path_list drafts = {0}, jobs = {0};
    size_t before = manifest->count;
    int status = -1;
    if (sweep_draft(&sweep, manifest, addition->arguments, &addition->inputs.files, error) == 0 &&
        sweep_list_drafts(&sweep, &drafts, error) == 0 &&
        workload_check_files(manifest, execution, &drafts, warnings, error) == 0 &&
        sweep_keep(&sweep, directory, !addition->dry_run, &jobs, error) == 0)
        status = entries_append(dataset, &jobs, &addition->known, error);
    if (status == 0)
        program_say("%s: the sweep has %s job%s in %s/jobs, of which %s %s new", dataset->name,
                    text_count(drafts.count).text, text_plural(drafts.count), directory,
                    text_count(manifest->count - before).text,
                    manifest->count - before == 1 ? "is" : "are");
    path_list_free(&jobs);
    path_list_free(&drafts);
    sweep_free(&sweep);
    return status;
}

int addition_append(struct dataset *dataset, struct addition *addition, struct error *error)
{
    const struct arguments *arguments = addition->arguments;
    struct manifest *manifest = &dataset->manifest;
    size_t before = manifest->count;
    json_t *execution = json_object();
    char *warnings = NULL;
    int status = workload_take_execution(execution, arguments, error);
    if (status == 0 && arguments_has(arguments, "sweep"))
        status = append_sweep(dataset, addition, execution, &warnings, error);
    else if (status == 0 && (status = entries_append(dataset, &addition->inputs.files,
                                                     &addition->known, error)) == 0)
        status = workload_check(manifest, execution, before, &warnings, error);
    if (status == 0)
        status = refuse_shared_outputs(manifest, before, error);
    if (status == 0 && addition->sets_defaults &&
        json_object_update(manifest->execution, execution) < 0)
        status = error_no_memory(error);
    addition->added = manifest->count - before;
    /* Freezing gives the same warnings, and some of its own. */
    say_warnings(addition->freeze_warnings ? addition->freeze_warnings : warnings);
    free(warnings);
    json_decref(execution);
    return status;
}

bool addition_has_changed_list(const struct addition *addition)
{
    return addition->added > 0 || addition->known.moved > 0;
}

void addition_say(const struct dataset *dataset, const struct addition *addition)
{
    bool sweeps = arguments_has(addition->arguments, "sweep");
    size_t given = addition->inputs.files.count, moved = addition->known.moved;
    if (given == 0 && !sweeps)
        return;
    if (moved > 0)
        program_say("%s: found %s again under a new name or in a new place", dataset->name,
                    count_inputs(dataset, moved).text);
    size_t known = sweeps ? 0 : given - addition->added - moved;
    char note[96] = "";
    if (known > 0)
        snprintf(note, sizeof note, " and left out %s that it already has", text_count(known).text);
    program_say("%s: %s %s%s; the array indices are 0-%zu", dataset->name,
                addition->dry_run ? "would have added" : "added",
                count_inputs(dataset, addition->added).text, note, dataset->count - 1);
    if (addition->known.copies > 0)
        program_say("%s: of those left out, %s had the contents of another, as %s has of %s",
                    dataset->name, text_count(addition->known.copies).text,
                    addition->known.copy.text, addition->known.original.text);
}

void addition_free(struct addition *addition)
{
    inputs_free(&addition->inputs);
    free(addition->freeze_warnings);
}
