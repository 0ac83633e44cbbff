#include "jobs/cbmbatch/submit/disk_space.h"

#include "common/program.h"
#include "common/text.h"
#include "jobs/cbmbatch/workload/estimate.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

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

void estimate_request(const struct dataset *dataset, struct request *request)
{
    const struct manifest *manifest = &dataset->manifest;
    const char *largest = NULL;
    double largest_size = 0, total = 0;
    for (size_t i = 0; i < request->count; i++) {
        const char *path = manifest->archives[request->archives[i].position].path;
        struct stat input;
        double size = stat(path, &input) == 0 ? (double)input.st_size : 0;
        total += size;
        if (size > largest_size) {
            largest = path;
            largest_size = size;
        }
    }
    if (!largest)
        return;
    struct estimate estimate = estimate_ask(manifest, request->options, largest);
    request->minutes = estimate.minutes;
    request->megabytes = estimate.megabytes;

    double needed = (double)estimate.output_bytes * total / largest_size;
    double available = free_space(dataset->directory);
    if (estimate.output_bytes == 0 || available < 0)
        return;
    if (needed > available)
        program_say("warning: the output of about %s will not fit: %s has only %s free",
                    text_bytes(needed).text, dataset->directory, text_bytes(available).text);
    else
        program_say("%s: expecting about %s of output; %s are free", dataset->name,
                    text_bytes(needed).text, text_bytes(available).text);
}
