#include "unpacker/detectors/sts/report/numbers.h"

#include "common/text.h"
#include "common/version.h"
#include "unpacker/core/loss.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    REPORT_FORMAT_VERSION = 1,
    MOST_RATE_POINTS = 1000,
};

/* The causes for which a word, a microslice or a component gives no digi. */
static const int drop_causes[] = {
    COUNT_ELINK_RANGE, COUNT_UNCONNECTED, COUNT_TIME_NEGATIVE,      COUNT_TIME_OVERFLOW,
    COUNT_BAD_START,   COUNT_BAD_SIZE,    COUNT_SKIPPED_COMPONENTS, COUNT_ADC_CUT,
    COUNT_MASKED,      COUNT_DUPLICATES,  COUNT_OTHER_WORDS,
};

static json_t *trimmed_count_list(const uint64_t *counts, size_t count)
{
    while (count > 0 && counts[count - 1] == 0)
        count--;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_from_unsigned(counts[i]));
    return list;
}

static json_t *address_text(const struct module_counts *module)
{
    return json_sprintf("0x%08" PRIx32, module->address);
}

static json_t *link_text(size_t equipment)
{
    return json_sprintf("0x%04zx", equipment);
}

/* The keys that both kinds of fault have. */
static json_t *describe_fault(const struct module_counts *module, unsigned asic, uint64_t digis,
                              uint64_t typical)
{
    const struct asic_wiring *wiring = &module->asics[asic];
    json_t *fault =
        json_pack("{so si so so}", "address", address_text(module), "asic", (int)asic, "digis",
                  json_from_unsigned(digis), "typical", json_from_unsigned(typical));
    if (wiring->is_connected)
        json_object_update_new(fault, json_pack("{so si si}", "link", link_text(wiring->equipment),
                                                "elink", wiring->elink, "feb", wiring->feb));
    return fault;
}

static void add_faults(json_t *dead, json_t *noisy, enum rules rules,
                       const struct module_counts *module, const struct module_findings *findings)
{
    for (unsigned asic = 0; asic < MODULE_ASICS; asic++) {
        if (findings->asics[asic].state != ASIC_DEAD)
            continue;
        json_t *fault =
            describe_fault(module, asic, findings->asics[asic].digis, findings->typical_asic);
        int first =
            (int)(channel_of_input(rules, asic * ASIC_CHANNELS) / ASIC_CHANNELS * ASIC_CHANNELS);
        json_object_update_new(fault, json_pack("{si si}", "first_channel", first, "last_channel",
                                                first + ASIC_CHANNELS - 1));
        json_array_append_new(dead, fault);
    }
    for (unsigned input = 0; input < MODULE_CHANNELS; input++) {
        if (!findings->is_noisy[input])
            continue;
        unsigned asic = input / ASIC_CHANNELS, channel = channel_of_input(rules, input);
        json_t *fault = describe_fault(module, asic, module->channels[channel],
                                       findings->asics[asic].typical_channel);
        json_object_update_new(fault, json_pack("{si si}", "channel", (int)channel, "feb_channel",
                                                (int)(input % FEB_CHANNELS)));
        json_array_append_new(noisy, fault);
    }
}

static json_t *describe_links(const struct histograms *histograms)
{
    json_t *links = json_array();
    for (size_t equipment = 0; equipment < EQUIPMENT_VALUES; equipment++) {
        const struct counters *counters = histograms->links[equipment];
        if (!counters)
            continue;
        json_t *link = json_pack("{so}", "link", link_text(equipment));
        for (int i = 0; i < COUNTER_KINDS; i++)
            if (counter_specs[i].per_link)
                json_object_set_new(link, counter_specs[i].name,
                                    json_from_unsigned(counters->of[i]));
        json_array_append_new(links, link);
    }
    return links;
}

static json_t *describe_drops(const struct counters *total)
{
    json_t *drops = json_array();
    for (size_t i = 0; i < sizeof drop_causes / sizeof *drop_causes; i++) {
        const struct counter_spec *spec = &counter_specs[drop_causes[i]];
        json_array_append_new(drops, json_pack("{ss ss sb so}", "cause", spec->name, "meaning",
                                               spec->meaning, "is_loss", spec->is_loss, "count",
                                               json_from_unsigned(total->of[drop_causes[i]])));
    }
    return drops;
}

static int compare_timeslices(const void *one, const void *other, void *by_start)
{
    const struct timeslice_count *a = one, *b = other;
    if (*(const bool *)by_start && a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* One point for `count` timeslices that follow each other. `origin` is NULL without start times. */
static json_t *describe_rate_point(const struct timeslice_count *first, size_t count,
                                   const struct timeslice_count *origin)
{
    double sum = 0, lowest = INFINITY, highest = 0;
    uint64_t digis = 0;
    for (const struct timeslice_count *timeslice = first; timeslice < first + count; timeslice++) {
        double rate =
            timeslice->length ? 1e9 * (double)timeslice->digis / (double)timeslice->length : 0;
        sum += rate;
        lowest = fmin(lowest, rate);
        highest = fmax(highest, rate);
        digis += timeslice->digis;
    }
    // clang-format off
    return json_pack("{so so sI so sf sf sf}",
        "index", json_from_unsigned(first->index),
        "seconds", origin ? json_real((double)(first->start - origin->start) / 1e9) : json_null(),
        "timeslices", (json_int_t)count,
        "digis", json_from_unsigned(digis),
        "hertz", sum / (double)count,
        "lowest", lowest,
        "highest", highest);
    // clang-format on
}

static json_t *describe_rate(struct histograms *histograms, size_t *repeats)
{
    struct timeslice_count *timeslices = histograms->timeslices.data;
    size_t count = histograms->timeslice_count,
           group = (count + MOST_RATE_POINTS - 1) / MOST_RATE_POINTS;
    bool has_starts = count > 0;
    uint64_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        has_starts &= timeslices[i].start > 0;
        longest = timeslices[i].length > longest ? timeslices[i].length : longest;
    }
    if (count > 0)
        qsort_r(timeslices, count, sizeof *timeslices, compare_timeslices, &has_starts);
    for (size_t i = 1; has_starts && i < count; i++)
        *repeats += compare_timeslices(&timeslices[i - 1], &timeslices[i], &has_starts) == 0;
    json_t *points = json_array();
    for (size_t i = 0; i < count; i += group)
        json_array_append_new(points, describe_rate_point(&timeslices[i],
                                                          count - i < group ? count - i : group,
                                                          has_starts ? timeslices : NULL));
    // clang-format off
    return json_pack("{so so so si so}",
        "start_seconds", has_starts ? json_from_unsigned(timeslices->start / 1000000000) : json_null(),
        "points", points,
        "timeslice_ns", json_from_unsigned(longest),
        "profile_bin_ns", PROFILE_BIN_NS,
        "profile", trimmed_count_list(histograms->profile, PROFILE_BINS));
    // clang-format on
}

static void add_note(json_t *notes, bool applies, const char *text)
{
    if (applies)
        json_array_append_new(notes, json_string(text));
}

/* Files of release 0.1.0 have no sizes of what they lost. */
static void add_loss_note(json_t *notes, const struct counters *total)
{
    char share[32] = "Some";
    if (lost_percent(total) > 0)
        snprintf(share, sizeof share, "%.3g %%", lost_percent(total));
    uint64_t skipped = total->of[COUNT_SKIPPED_COMPONENTS];
    uint64_t damaged = total->of[COUNT_BAD_START] + total->of[COUNT_BAD_SIZE];
    if (lost_percent(total) > 0 || skipped > 0 || damaged > 0)
        json_array_append_new(
            notes,
            json_sprintf("%s of the raw data were lost: %s component%s of an unknown link or "
                         "format, and %s damaged microslice%s.",
                         share, text_count(skipped).text, text_plural(skipped),
                         text_count(damaged).text, text_plural(damaged)));
}

/* What the reader must know to believe the rest. */
static json_t *describe_notes(const struct histograms *histograms,
                              const struct module_findings *findings, size_t repeats)
{
    const struct provenance *provenance = &histograms->provenance;
    bool lacks_wiring = false;
    size_t unjudged = 0;
    for (size_t i = 0; i < histograms->module_count; i++) {
        lacks_wiring |= !histograms->modules[i]->has_wiring;
        for (int asic = 0; asic < MODULE_ASICS; asic++)
            unjudged += findings[i].asics[asic].state == ASIC_TOO_FEW_DIGIS;
    }
    json_t *notes = json_array();
    add_loss_note(notes, &histograms->total);
    if (repeats > 0)
        json_array_append_new(
            notes, json_sprintf("The inputs repeat %s timeslice%s, whose digis count each time.",
                                text_count(repeats).text, text_plural(repeats)));
    if (unjudged > 0)
        json_array_append_new(notes,
                              json_sprintf("There are too few digis to judge %s silent ASIC%s.",
                                           text_count(unjudged).text, text_plural(unjudged)));
    add_note(notes, lacks_wiring,
             "Without the cabling, a silent side or module is not seen, and a pulser is judged "
             "like a sensor. Name it with --readout.");
    add_note(notes, provenance->has_unknown_rules,
             "An input does not say its rules, and the plain ones are assumed. Digis of cbmreco "
             "need --rules cbmreco, or a mask misses half of the p side's noisy channels.");
    add_note(notes, provenance->has_unknown_mask,
             "The data were masked, and that mask is not at hand. A masked ASIC looks dead, and a "
             "new mask lacks the old channels.");
    add_note(
        notes, provenance_has_overlap(provenance),
        "The digis are verbatim: hits and events in the overlap of two timeslices count twice, "
        "and the pulser's hits are among them.");
    add_note(notes, provenance->truncated,
             "An archive was cut off, and only its whole timeslices are here.");
    add_note(notes, provenance->events_only,
             "Only the digis that lie in events were kept, and are shown.");
    add_note(
        notes, provenance->has_mixed_settings,
        "The inputs differ in rules, mode, cabling or trigger. The settings shown are those of the "
        "first.");
    return notes;
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_from_text(text) : json_null();
}

json_t *report_numbers(struct histograms *histograms, const struct module_findings *findings)
{
    const struct provenance *provenance = &histograms->provenance;
    json_t *dead = json_array(), *noisy = json_array();
    json_t *counters = json_object();
    uint64_t digis = 0;
    for (size_t i = 0; i < histograms->module_count; i++)
        add_faults(dead, noisy, provenance->rules, histograms->modules[i], &findings[i]);
    for (size_t i = 0; i < histograms->timeslice_count; i++)
        digis += ((const struct timeslice_count *)histograms->timeslices.data)[i].digis;
    for (int i = 0; i < TOTAL_KINDS; i++)
        json_object_set_new(counters, total_name(i), json_from_unsigned(histograms->total.of[i]));
    size_t repeats = 0;
    json_t *rate = describe_rate(histograms, &repeats);
    // clang-format off
    return json_pack("{si ss ss ss so sf so so so so so so so so so so so so si sb sb}",
        "format_version", REPORT_FORMAT_VERSION,
        "program", "cbmunpack",
        "version", CBM_VERSION,
        "rules", rules_names[provenance->rules],
        "verbatim", provenance->has_unknown_mode ? json_null() : json_boolean(provenance->verbatim),
        "lost_percent", lost_percent(&histograms->total),
        "readout", text_or_null(provenance->readout),
        "trigger", text_or_null(provenance->trigger),
        "digis", json_from_unsigned(digis),
        "timeslices", json_from_unsigned(histograms->timeslice_count),
        "notes", describe_notes(histograms, findings, repeats),
        "dead_asics", dead,
        "noisy_channels", noisy,
        "counters", counters,
        "drops", describe_drops(&histograms->total),
        "links", describe_links(histograms),
        "rate", rate,
        "event_sizes", trimmed_count_list(histograms->event_sizes, EVENT_SIZE_BINS),
        "map_channels", 1 << histograms->map_shift,
        "channels_are_sampled", provenance->inferred_digis > 0,
        "maps_are_sampled", provenance->has_sampled_maps);
    // clang-format on
}
