#include "unpacker/pipeline/components.h"

#include <stdio.h>

_Static_assert((int)MAX_PRODUCERS <= (int)MAX_GROUPS, "each instance has its group");

int link_of_equipment(const struct instance *instance, uint16_t equipment)
{
    for (size_t link = 0; link < instance->link_count; link++)
        if (instance->equipment[link] == equipment)
            return (int)link;
    return -1;
}

bool detector_knows_format(const struct detector *detector, uint8_t format)
{
    return memchr(detector->formats, format, detector->format_count) != NULL;
}

/* NULL if that detector is not chosen. */
static const struct instance *instance_of(const struct unpack_settings *settings, uint8_t system)
{
    for (size_t i = 0; i < settings->instance_count; i++) {
        const struct detector *detector = settings->instances[i].producer->detector;
        if (detector && detector->system == system)
            return &settings->instances[i];
    }
    return NULL;
}

/* With a decoder, each microslice has a format of its own. */
static bool is_skipped_for_format(const struct detector *detector,
                                  const struct microslice_descriptor *first)
{
    return !detector->decode && !detector_knows_format(detector, first->format);
}

static int choose(const struct microslice_descriptor *first, const void *context)
{
    const struct unpack_settings *settings = context;
    const struct instance *instance = instance_of(settings, first->system);
    /* A component that no longer tells its detector may have been a wanted one. */
    if (!instance)
        return descriptor_is_blank(first) ? SKIPPED : NOT_CHOSEN;
    int link = link_of_equipment(instance, first->equipment);
    if (link < 0 || is_skipped_for_format(instance->producer->detector, first))
        return SKIPPED;
    return (int)(instance - settings->instances) << LINK_BITS | link;
}

struct chooser component_chooser(const struct unpack_settings *settings)
{
    return (struct chooser){choose, settings};
}

static void explain_skip(const struct instance *instance, const struct microslice_descriptor *first,
                         const char *path, struct error *reason)
{
    const struct detector *detector = instance->producer->detector;
    if (is_skipped_for_format(detector, first)) {
        error_set(reason, ERROR_NOTHING_USABLE,
                  "link 0x%04x has %s format 0x%02x, and only 0x%02x is known", first->equipment,
                  detector->label, first->format, detector->formats[0]);
    } else {
        error_set(reason, ERROR_NOTHING_USABLE, "link 0x%04x is not in the cabling %s",
                  first->equipment, instance->cabling_name);
        error_remedy(reason, "'cbmunpack info' lists the links; check --%s",
                     detector->cabling_option);
    }
    error_prefix(reason, "%s: all %s components were skipped", path, detector->label);
}

void usability_note(struct usability *usability, const struct unpack_settings *settings,
                    const struct timeslice *slice, struct inputs *inputs)
{
    const struct component *end = slice->components + slice->component_count;
    for (const struct component *component = slice->components; component < end; component++)
        usability->has_usable_component |= component->link >= 0;
    if (usability->has_usable_component || usability->first_skip.message[0])
        return;
    for (const struct component *component = slice->components; component < end; component++) {
        const struct instance *instance = instance_of(settings, component->first.system);
        if (component->link != SKIPPED || !instance)
            continue;
        explain_skip(instance, &component->first, slice->path, &usability->first_skip);
        /* A live stream may not end for hours. */
        if (settings->source.feed)
            snprintf(inputs->warning, sizeof inputs->warning, "%s", usability->first_skip.message);
        return;
    }
}

int usability_check(const struct usability *usability, struct error *error)
{
    if (usability->has_usable_component || !usability->first_skip.message[0])
        return 0;
    *error = usability->first_skip;
    return -1;
}

void report_add_counts(struct unpack_report *report, size_t instance, const struct counters *links)
{
    struct tally *tally = &report->tallies.of[instance];
    const struct detector *detector = tally->producer->detector;
    if (!detector)
        counters_add(&tally->total, links);
    for (size_t link = 0; link < tally->link_count; link++) {
        const uint64_t *counts = links[link].of;
        uint16_t equipment = tally->equipment[link];
        counters_add(&tally->links[link], &links[link]);
        counters_add(&tally->total, &links[link]);
        for (int i = 0; i < COMMON_COUNTERS; i++)
            report->detectors.of[i] += counts[i];
        losses_add(&report->losses, (struct link_loss){LOSS_DAMAGED_MICROSLICES, detector,
                                                       equipment, counts[COUNT_DAMAGED_BYTES]});
        losses_add(&report->losses, (struct link_loss){LOSS_FOREIGN_MICROSLICES, detector,
                                                       equipment, counts[COUNT_SKIPPED_BYTES]});
    }
}

/* A component without a descriptor counts for the first detector. */
static void add_skipped(struct unpack_report *report, const struct unpack_settings *settings,
                        const struct component *component)
{
    const struct instance *instance = instance_of(settings, component->first.system);
    const struct detector *detector = instance ? instance->producer->detector : NULL;
    bool is_skipped = component->link == SKIPPED && instance;
    enum loss_cause cause = !is_skipped ? LOSS_BLANK_DESCRIPTORS
                            : is_skipped_for_format(detector, &component->first)
                                ? LOSS_UNKNOWN_FORMAT
                                : LOSS_UNKNOWN_LINK;
    const struct counters counts = {{[COUNT_SKIPPED_COMPONENTS] = is_skipped,
                                     [COUNT_SKIPPED_BYTES] = component->skipped_bytes}};
    counters_add(&report->tallies.of[instance ? instance - settings->instances : 0].total, &counts);
    counters_add(&report->detectors, &counts);
    losses_add(&report->losses, (struct link_loss){cause, detector, component->first.equipment,
                                                   component->skipped_bytes});
}

int report_add_timeslice(struct unpack_report *report, const struct unpack_settings *settings,
                         const struct timeslice *slice, struct error *error)
{
    for (size_t i = 0; i < slice->component_count; i++) {
        const struct component *component = &slice->components[i];
        if (component->link == SKIPPED || component->skipped_bytes > 0)
            add_skipped(report, settings, component);
        if (component->link == NOT_CHOSEN && component->microslice_count > 0)
            report->passed_over[component->first.system] += component->block_size;
    }
    report->tallies.timeslices++;
    return timeslice_set_add(&report->timeslices, slice->index, error);
}

int check_loss_unless_live(const struct unpack_settings *settings,
                           const struct unpack_report *report, struct error *error)
{
    bool is_live = settings->source.feed && settings->source.feed->is_live;
    return is_live ? 0 : unpack_check_loss(settings, report, error);
}
