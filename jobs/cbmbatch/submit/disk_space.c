#include "jobs/cbmbatch/submit/disk_space.h"

#include "common/program.h"
#include "common/text.h"
#include "jobs/cbmbatch/workload/size.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    SAMPLE_TRIES = 3
};

/* For a dry run the folder may not exist yet. Negative if unknown. */
static double free_space(const char *directory)
{
    struct path folder = path_join(directory, ".");
    struct statvfs disk;
    for (char *slash; (slash = strrchr(folder.text, '/')); *slash = '\0') {
        slash[1] = '\0';
        if (statvfs(folder.text, &disk) == 0)
            return (double)disk.f_bavail * (double)disk.f_frsize;
    }
    return -1;
}

void say_estimate(const struct dataset *dataset, const struct request *request)
{
    const struct manifest *manifest = &dataset->manifest;
    struct size_sample sample = {-1, -1};
    size_t tries = request->count < SAMPLE_TRIES ? request->count : SAMPLE_TRIES;
    for (size_t i = 0; i < tries && sample.output_per_input_byte <= 0; i++)
        sample = workload_sample(
            manifest,
            manifest->archives[request->archives[i * request->count / tries].position].path);
    double needed = 0, available = free_space(dataset->row.directory);
    if (sample.output_per_input_byte < 0 || available < 0)
        return;
    for (size_t i = 0; i < request->count; i++) {
        struct stat input;
        if (stat(manifest->archives[request->archives[i].position].path, &input) == 0)
            needed += workload_estimate(manifest, sample, input.st_size);
    }
    if (needed > available)
        program_say("warning: the output of about %s will not fit: %s has only %s free",
                    text_bytes(needed).text, dataset->row.directory, text_bytes(available).text);
    else
        program_say("%s: expecting about %s of output; %s are free", dataset->name,
                    text_bytes(needed).text, text_bytes(available).text);
}
