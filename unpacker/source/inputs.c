#include "unpacker/source/inputs.h"

#include "common/text.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    SAMPLE_BYTES = 4096
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

uint64_t inputs_total_bytes(const struct input_settings *settings)
{
    uint64_t total = 0;
    if (settings->feed)
        return UINT64_MAX;
    for (size_t i = 0; i < settings->input_count; i++) {
        struct stat status;
        const char *path = settings->inputs[i];
        if ((is_standard_input(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
            !S_ISREG(status.st_mode))
            return UINT64_MAX;
        total += (uint64_t)status.st_size;
    }
    return total;
}

int inputs_open(struct inputs *inputs, const struct input_settings *settings,
                struct chooser chooser, struct error *error)
{
    *inputs = (struct inputs){
        .settings = settings, .chooser = chooser, .total_bytes = inputs_total_bytes(settings)};
    for (size_t i = 0; !settings->feed && i < settings->input_count; i++) {
        const char *path = settings->inputs[i];
        if (!is_standard_input(path) && access(path, R_OK) != 0)
            return error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", path);
    }
    return 0;
}

static void close_archive(struct inputs *inputs)
{
    if (!inputs->is_open)
        return;
    inputs->closed_bytes += inputs->archive.stream.position;
    inputs->is_open = false;
    archive_close(&inputs->archive);
}

void inputs_close(struct inputs *inputs)
{
    close_archive(inputs);
    tdestroy(inputs->fingerprints, free);
    inputs->fingerprints = NULL;
}

uint64_t inputs_passed_bytes(const struct inputs *inputs)
{
    if (inputs->settings->feed)
        return inputs->settings->feed->bytes;
    return inputs->closed_bytes + (inputs->is_open ? inputs->archive.stream.position : 0);
}

double inputs_fraction(const struct inputs *inputs)
{
    const struct input_settings *settings = inputs->settings;
    double of_bytes = 0, of_limit = 0;
    if (inputs->total_bytes != UINT64_MAX && inputs->total_bytes > 0)
        of_bytes = (double)inputs_passed_bytes(inputs) / (double)inputs->total_bytes;
    if (settings->has_limit && inputs->timeslices > settings->skip)
        of_limit = (double)(inputs->timeslices - settings->skip) / (double)settings->limit;
    return of_bytes > of_limit ? of_bytes : of_limit;
}

/* Returns as archive_next does, but 0 only after the last archive. */
static int next_record(struct inputs *inputs, const struct chooser *chooser,
                       struct timeslice *slice, struct error *error)
{
    const struct input_settings *settings = inputs->settings;
    for (;; close_archive(inputs)) {
        if (!inputs->is_open) {
            if (inputs->opened == settings->input_count)
                return 0;
            inputs->is_open = true;
            if (archive_open(&inputs->archive, settings->inputs[inputs->opened++], settings->stop,
                             error) < 0)
                return -1;
        }
        int status = archive_next(&inputs->archive, chooser, slice, error);
        if (status != 0)
            return status;
    }
}

static int pass_over_cut(struct inputs *inputs, struct error *error)
{
    if (error->kind != ERROR_TRUNCATED)
        return -1;
    inputs->truncated = true;
    if (!inputs->settings->allow_truncated)
        return -1;
    snprintf(inputs->warning, sizeof inputs->warning, "%s; its whole timeslices are kept",
             error->message);
    close_archive(inputs);
    return 2;
}

/* Without a chooser the timeslice is only passed. */
static int next_timeslice(struct inputs *inputs, const struct chooser *chooser,
                          struct timeslice *slice, struct error *error)
{
    struct feed *feed = inputs->settings->feed;
    bool core_only = inputs->settings->core_only;
    if (feed) {
        int found = feed->next(feed, chooser, core_only, slice, error);
        memcpy(inputs->warning, feed->warning, sizeof feed->warning);
        feed->warning[0] = '\0';
        inputs->truncated = feed->truncated;
        return found;
    }
    int found = next_record(inputs, chooser, slice, error);
    if (found < 0)
        return pass_over_cut(inputs, error);
    return found > 0 && timeslice_locate(slice, core_only, error) < 0
               ? timeslice_blame(slice, error)
               : found;
}

/* The index alone is only a label. The descriptors add the time and the size of each microslice,
 * and two samples of the contents spare reading them all. */
static int take_fingerprint(const struct timeslice *slice, uint64_t *print, struct error *error)
{
    *print = XXH3_64bits_withSeed(&slice->start, sizeof slice->start, slice->index);
    *print = XXH3_64bits_withSeed(slice->descriptors,
                                  slice->descriptor_count * sizeof *slice->descriptors, *print);
    /* Those that are not chosen tell timeslices apart too, if there are no others. */
    for (size_t i = 0; i < slice->component_count; i++) {
        const struct component *component = &slice->components[i];
        size_t size = component->microslice_count > 0 ? sizeof component->first : 0;
        *print = XXH3_64bits_withSeed(&component->first, size, *print + component->block_size);
    }
    for (size_t end = 0; slice->part_count > 0 && end < 2; end++) {
        char bytes[SAMPLE_BYTES];
        struct part sample = slice->parts[end * (slice->part_count - 1)];
        sample.size = MIN(sample.size, sizeof bytes);
        if (timeslice_copy(slice, &sample, bytes, error) < 0)
            return -1;
        *print = XXH3_64bits_withSeed(bytes, sample.size, *print);
    }
    return 0;
}

struct fingerprint {
    uint64_t hash;
    size_t input; /* the first that had the timeslice */
};

static int compare_fingerprints(const void *one, const void *other)
{
    const struct fingerprint *a = one, *b = other;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

/* Returns 1 for a new timeslice, or 2 for one that an earlier input had, or -1. */
static int pass_over_copy(struct inputs *inputs, const struct timeslice *slice, struct error *error)
{
    struct fingerprint print = {.input = inputs->opened - 1};
    if (take_fingerprint(slice, &print.hash, error) < 0)
        return -1;
    struct fingerprint **known = tfind(&print, &inputs->fingerprints, compare_fingerprints);
    if (!known) {
        struct fingerprint *kept = malloc(sizeof *kept);
        if (kept)
            *kept = print;
        if (kept && tsearch(kept, &inputs->fingerprints, compare_fingerprints))
            return 1;
        free(kept);
        return error_no_memory(error);
    }
    if ((*known)->input == print.input)
        return 1;
    if (inputs->last_warned != inputs->opened)
        snprintf(inputs->warning, sizeof inputs->warning,
                 "%s repeats timeslice %" PRIu64 " of %s; repeated timeslices are left out",
                 slice->path, slice->index, inputs->settings->inputs[(*known)->input]);
    inputs->last_warned = inputs->opened;
    return 2;
}

int inputs_next(struct inputs *inputs, struct timeslice *slice, struct error *error)
{
    const struct input_settings *settings = inputs->settings;
    bool is_wanted = inputs->timeslices >= settings->skip;
    /* A cut in a microslice archive is told after the timeslice that it has shortened. */
    bool was_cut = inputs->is_open && inputs->archive.has_next_error;
    if (is_wanted && !was_cut && settings->has_limit &&
        inputs->timeslices - settings->skip >= settings->limit)
        return 0;
    int found = next_timeslice(inputs, is_wanted ? &inputs->chooser : NULL, slice, error);
    if (found == 1 && is_wanted && settings->drops_copies && settings->input_count > 1)
        found = pass_over_copy(inputs, slice, error);
    if (found != 1)
        return found;
    inputs->timeslices++;
    return is_wanted ? 1 : 2;
}

void inputs_tell_warning(struct inputs *inputs)
{
    const struct input_settings *settings = inputs->settings;
    if (inputs->warning[0] && settings->on_warning)
        settings->on_warning(settings->context, inputs->warning);
    inputs->warning[0] = '\0';
}

double inputs_estimate_bytes(const struct input_settings *settings, struct chooser chooser,
                             uint64_t *timeslice_bytes)
{
    uint64_t total = inputs_total_bytes(settings);
    if (total == UINT64_MAX || settings->input_count == 0)
        return 0;
    struct archive archive;
    struct timeslice slice = {0};
    struct error ignored;
    double timeslices = 0;
    if (archive_open(&archive, settings->inputs[0], NULL, &ignored) == 0 &&
        stream_can_seek(&archive.stream) && archive.header.type == ARCHIVE_TIMESLICES &&
        archive_next(&archive, &chooser, &slice, &ignored) > 0)
        timeslices = (double)total / (double)archive.stream.position - (double)settings->skip;
    if (settings->has_limit && timeslices > (double)settings->limit)
        timeslices = (double)settings->limit;
    *timeslice_bytes = slice.raw_size;
    timeslice_free(&slice);
    archive_close(&archive);
    return timeslices > 0 ? timeslices * (double)*timeslice_bytes : 0;
}
