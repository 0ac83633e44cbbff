#include "unpacker/source/inputs.h"

#include "common/text.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

uint64_t inputs_total_bytes(const struct unpack_settings *settings)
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

static int choose_link(const struct microslice_descriptor *first, const void *context)
{
    const struct cabling *cabling = context;
    /* A component that no longer tells its detector may have been a wanted one. */
    if (first->system != SYSTEM_STS)
        return descriptor_is_blank(first) ? SKIPPED : NOT_CHOSEN;
    const struct cabling_link *link = cabling_find(cabling, first->equipment);
    return link && first->format == STS_FORMAT ? (int)(link - cabling->links) : SKIPPED;
}

int inputs_open(struct inputs *inputs, const struct unpack_settings *settings, struct error *error)
{
    *inputs = (struct inputs){.settings = settings,
                              .chooser = {choose_link, settings->cabling},
                              .total_bytes = inputs_total_bytes(settings)};
    for (size_t i = 0; !settings->feed && i < settings->input_count; i++) {
        const char *path = settings->inputs[i];
        if (!is_standard_input(path) && access(path, R_OK) != 0)
            return error_errno(error, ERROR_MISSING_INPUT, "%s: cannot open", path);
    }
    return 0;
}

void inputs_close(struct inputs *inputs)
{
    if (!inputs->is_open)
        return;
    inputs->closed_bytes += inputs->archive.stream.position;
    inputs->is_open = false;
    archive_close(&inputs->archive);
}

uint64_t inputs_passed_bytes(const struct inputs *inputs)
{
    if (inputs->settings->feed)
        return inputs->settings->feed->bytes;
    return inputs->closed_bytes + (inputs->is_open ? inputs->archive.stream.position : 0);
}

double inputs_fraction(const struct inputs *inputs)
{
    const struct unpack_settings *settings = inputs->settings;
    double of_bytes = 0, of_limit = 0;
    if (inputs->total_bytes != UINT64_MAX && inputs->total_bytes > 0)
        of_bytes = (double)inputs_passed_bytes(inputs) / (double)inputs->total_bytes;
    if (settings->has_limit && inputs->timeslices > settings->skip)
        of_limit = (double)(inputs->timeslices - settings->skip) / (double)settings->limit;
    return of_bytes > of_limit ? of_bytes : of_limit;
}

static bool is_skipped(const struct component *component)
{
    return component->link == SKIPPED && component->first.system == SYSTEM_STS;
}

void count_skipped(const struct timeslice *slice, struct unpack_report *report)
{
    for (size_t i = 0; i < slice->component_count; i++) {
        const struct component *component = &slice->components[i];
        enum loss_cause cause = !is_skipped(component)                  ? LOSS_BLANK_DESCRIPTORS
                                : component->first.format != STS_FORMAT ? LOSS_UNKNOWN_FORMAT
                                                                        : LOSS_UNKNOWN_LINK;
        report->total.of[COUNT_SKIPPED_COMPONENTS] += is_skipped(component);
        report->total.of[COUNT_SKIPPED_BYTES] += component->skipped_bytes;
        losses_add(&report->losses,
                   (struct link_loss){cause, component->first.equipment, component->skipped_bytes});
    }
}

int inputs_check_loss(const struct unpack_settings *settings, const struct unpack_report *report,
                      struct error *error)
{
    bool is_live = settings->feed && settings->feed->is_live;
    return is_live ? 0 : unpack_check_loss(settings, report, error);
}

static void note_first_skip(struct inputs *inputs, const struct timeslice *slice)
{
    struct error *reason = &inputs->first_skip;
    for (size_t i = 0; i < slice->component_count && !reason->message[0]; i++) {
        const struct microslice_descriptor *first = &slice->components[i].first;
        if (!is_skipped(&slice->components[i]))
            continue;
        if (first->format != STS_FORMAT) {
            error_set(reason, ERROR_NOTHING_USABLE,
                      "link 0x%04x has STS format 0x%02x, and only 0x%02x (since 2021) is known",
                      first->equipment, first->format, STS_FORMAT);
        } else {
            error_set(reason, ERROR_NOTHING_USABLE, "link 0x%04x is not in the cabling %s",
                      first->equipment, inputs->settings->cabling->name);
            error_remedy(reason, "'cbmunpack info' lists the links; check --readout");
        }
        error_prefix(reason, "%s: all STS components were skipped", slice->path);
        /* A live stream may not end for hours. */
        if (inputs->settings->feed && !inputs->has_usable_component)
            snprintf(inputs->warning, sizeof inputs->warning, "%s", reason->message);
    }
}

static int end_of_inputs(const struct inputs *inputs, struct error *error)
{
    if (inputs->has_usable_component || !inputs->first_skip.message[0])
        return 0;
    *error = inputs->first_skip;
    return -1;
}

/* Returns as archive_next does, but 0 only after the last archive. */
static int next_record(struct inputs *inputs, const struct chooser *chooser,
                       struct timeslice *slice, struct error *error)
{
    const struct unpack_settings *settings = inputs->settings;
    for (;; inputs_close(inputs)) {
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
    inputs_close(inputs);
    return 2;
}

/* Without a chooser the timeslice is only passed. */
static int next_timeslice(struct inputs *inputs, const struct chooser *chooser,
                          struct timeslice *slice, struct error *error)
{
    struct feed *feed = inputs->settings->feed;
    bool core_only = separates_overlap_and_pulser(inputs->settings);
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

int inputs_next(struct inputs *inputs, struct timeslice *slice, struct error *error)
{
    const struct unpack_settings *settings = inputs->settings;
    bool is_wanted = inputs->timeslices >= settings->skip;
    /* A cut in a microslice archive is told after the timeslice that it has shortened. */
    bool was_cut = inputs->is_open && inputs->archive.has_next_error;
    if (is_wanted && !was_cut && settings->has_limit &&
        inputs->timeslices - settings->skip >= settings->limit)
        return end_of_inputs(inputs, error);
    int found = next_timeslice(inputs, is_wanted ? &inputs->chooser : NULL, slice, error);
    if (found != 1)
        return found == 0 ? end_of_inputs(inputs, error) : found;
    inputs->timeslices++;
    if (!is_wanted)
        return 2;
    for (size_t i = 0; i < slice->component_count; i++)
        inputs->has_usable_component |= slice->components[i].link >= 0;
    note_first_skip(inputs, slice);
    return 1;
}

void inputs_tell_warning(struct inputs *inputs)
{
    const struct unpack_settings *settings = inputs->settings;
    if (inputs->warning[0] && settings->on_warning)
        settings->on_warning(settings->context, inputs->warning);
    inputs->warning[0] = '\0';
}

double inputs_estimate_sts_bytes(const struct unpack_settings *settings, uint64_t *timeslice_bytes)
{
    uint64_t total = inputs_total_bytes(settings);
    if (total == UINT64_MAX || settings->input_count == 0)
        return 0;
    const struct chooser chooser = {choose_link, settings->cabling};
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
