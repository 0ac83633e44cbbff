#include "jobs/cbmbatch/dataset/output_check.h"

#include "jobs/cbmbatch/parallel.h"
#include "jobs/cbmbatch/record/causes.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <string.h>

/* A copy of the whole folder must not hold up every status. */
enum {
    MOST_BYTES_TO_READ = 256 << 20,
    BYTES_PER_FILE = 1 << 20 /* what opening one and marking it is taken for */
};

static struct marks marks_of(const struct archive *archive, const struct attempt *attempt)
{
    return archive->attempts[attempt->number - 1].marks;
}

static int inspect_step(void *context, size_t position, struct error *error)
{
    (void)error;
    const struct dataset *dataset = context;
    archive_inspect(&dataset->archives[position], dataset->directory,
                    &dataset->manifest.archives[position]);
    return 0;
}

/* An outdated output must not count again just because its input goes to tape. */
static void remember_input(const char *directory, const struct archive *archive)
{
    const struct attempt *done = archive_last_done(archive);
    const char *flaw = archive->found.flaw;
    bool outdated = flaw && strcmp(flaw, CAUSE_INPUT_CHANGED) == 0;
    struct error ignored; /* the next look tries again */
    if (done && (outdated || !flaw) && outdated != marks_of(archive, done).has[MARK_OUTDATED])
        mark_set(directory, done, MARK_OUTDATED, outdated, &ignored);
}

/* Other settings often give an output of the same size. Returns how much it has read. */
static int64_t compare_touched(const struct dataset *dataset, size_t position, int64_t most)
{
    struct archive *archive = &dataset->archives[position];
    const struct attempt *result = archive->found.touched ? archive_result(archive) : NULL;
    const char *directory = dataset->directory,
               *format = workload_checksum_format(&dataset->manifest);
    int64_t bytes = result ? BYTES_PER_FILE + attempt_bytes_to_compare(format, result) : 0;
    if (!result || bytes > most)
        return 0;
    struct error ignored; /* it stays touched, which the status shows */
    int differs =
        attempt_compare(directory, &dataset->manifest.archives[position], format, result, &ignored);
    if (differs >= 0) {
        attempt_note_comparison(directory, result, true, differs, &ignored);
        archive->found.touched = differs;
        archive->found.flaw = differs ? CAUSE_OUTPUT_CORRUPT : NULL;
    }
    return bytes;
}

void inspect_dataset(const struct dataset *dataset)
{
    struct error none;
    parallel_for_each(dataset->count, inspect_step, (void *)dataset, &none);
    int64_t left = MOST_BYTES_TO_READ;
    for (size_t i = 0; dataset->lock >= 0 && i < dataset->count; i++) {
        remember_input(dataset->directory, &dataset->archives[i]);
        left -= compare_touched(dataset, i, left);
    }
}
