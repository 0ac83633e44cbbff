#include "unpacker/tools/merge/merge.h"

#include "common/text.h"
#include "unpacker/formats/writer.h"
#include "unpacker/tools/merge/joint_description.h"
#include "unpacker/tools/merge/timeline.h"

#include <inttypes.h>
#include <libgen.h>
#include <omp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BATCHES = 8, /* encoded side by side */
    NAMED_REPEATS = 20,
};

struct merger {
    const struct merge_options *options;
    struct merge_report *report;
    struct module_table modules;
    struct timeline timeline;
    struct joint_description joint;
    struct cabling cabling;
    struct unpack_settings settings;
    struct writer_options output;
    struct digi_writer *writer;
    struct batch batches[MOST_BATCHES];
};

PRINTF_LIKE(2) static void warn(const struct merger *merger, const char *format, ...)
{
    char message[sizeof((struct error *)NULL)->message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (merger->options->on_warning)
        merger->options->on_warning(merger->options->context, message);
}

/* The first part's cabling is the one that is kept, so it must name modules as the output does. */
static void renumber_cabling(struct merger *merger, const uint32_t *addresses, struct error *error)
{
    const struct link_tables *tables = &merger->joint.links;
    for (struct cabling_link *link = tables->links; link < tables->links + tables->count; link++)
        for (struct cabling_elink *elink = link->elinks; elink < link->elinks + ELINK_VALUES;
             elink++)
            if (elink->module != UNCONNECTED)
                elink->module =
                    module_table_number(&merger->modules, addresses[elink->module], error);
}

static int list_inputs(struct merger *merger, struct error *error)
{
    for (size_t i = 0; i < merger->options->input_count; i++) {
        struct digi_reader *reader = digi_reader_open(merger->options->inputs[i], error);
        bool is_listed = reader && joint_description_add(&merger->joint, reader, error) == 0 &&
                         timeline_add(&merger->timeline, reader, error) == 0;
        if (is_listed && i == 0 && !merger->joint.bare_path)
            renumber_cabling(merger, reader->addresses.data, error);
        digi_reader_close(reader);
        if (!is_listed)
            return -1;
    }
    return timeline_sort(&merger->timeline, error);
}

static int name_repeats(const struct merger *merger, struct error *error)
{
    const struct timeline *timeline = &merger->timeline;
    uint64_t repeated = 0;
    for (size_t at = 0, count = 0; at < timeline->count; at += count) {
        struct timeline_entry *const *entries = timeline->order + at;
        count = timeline_count_index(timeline, at, entries[0]->index);
        if (count > 1 && repeated++ < NAMED_REPEATS)
            warn(merger, "timeslice %" PRIu64 " is repeated: in %s, again in %s%s",
                 entries[0]->index, timeline->files[entries[0]->file].path,
                 timeline->files[entries[1]->file].path, count > 2 ? ", and more often" : "");
    }
    if (repeated == 0)
        return 0;
    error_set(error, ERROR_FOREIGN, "%s timeslice %s repeated", text_count(repeated).text,
              repeated == 1 ? "index is" : "indices are");
    if (merger->options->refuses_repeats)
        return error_remedy(error, "leave out files that overlap or belong to another run");
    warn(merger, "%s; all copies are kept, which --no-repeats would refuse", error->message);
    return 0;
}

static void name_losses(const struct merger *merger)
{
    const struct joint_description *joint = &merger->joint;
    const struct digi_format *format = merger->writer->format;
    const char *bare = format == &hdf5_format ? joint->bare_path : merger->options->output;
    if (joint->unknown_path && merger->options->input_count > 1)
        warn(merger, "%s does not record its settings, so they cannot be compared",
             joint->unknown_path);
    if (bare && joint->pulser_path)
        warn(merger, "the pulser stream of %s is left out, as %s holds the digis only",
             joint->pulser_path, bare);
    if (bare && joint->events_path)
        warn(merger, "the events of %s are left out, as %s holds the digis only",
             joint->events_path, bare);
    if (format == &hdf5_format && bare && joint->shared)
        warn(merger, "cabling and counters are left out, as %s holds the digis only", bare);
}

static int open_output(struct merger *merger, struct error *error)
{
    const struct joint_description *joint = &merger->joint;
    merger->cabling = (struct cabling){.addresses = merger->modules.addresses,
                                       .module_count = merger->modules.count,
                                       .links = joint->links.links,
                                       .link_count = joint->bare_path ? 0 : joint->links.count};
    merger->settings.cabling = &merger->cabling;
    merger->output.expected_digis = merger->timeline.digis;
    merger->output.description = joint_description_make(joint);
    if (!merger->output.description)
        return error_no_memory(error);
    merger->writer = digi_writer_open(&merger->output, error);
    return merger->writer ? 0 : -1;
}

/* Returns how many batches are ready to be encoded, or -1. */
static int place_batches(struct merger *merger, int most, bool *lacks_start, struct error *error)
{
    struct sink *sink = &merger->writer->sink;
    int count = 0;
    for (; count < most; count++) {
        struct batch *batch = &merger->batches[count];
        int found = timeline_next(&merger->timeline, batch, error);
        if (found <= 0)
            return found < 0 ? -1 : count;
        if (merger->joint.bare_path)
            batch->pulser.count = batch->events.count = 0;
        merger->report->digis += batch->digis.count;
        merger->report->timeslices += batch->ends_timeslice;
        *lacks_start |= batch->timeslice_start == 0 && batch->digis.count > 0;
        if (sink_place(sink, batch, error) < 0)
            return -1;
    }
    return count;
}

static int encode_batches(struct merger *merger, int count, struct error *error)
{
    const struct sink *sink = &merger->writer->sink;
    int status = 0;
#pragma omp parallel for num_threads(count)
    for (int i = 0; i < count; i++) {
        struct error own;
        if (sink->encode(sink, &merger->batches[i], &own) == 0)
            continue;
#pragma omp critical
        {
            *error = own;
            status = -1;
        }
    }
    return status;
}

static int copy_batches(struct merger *merger, struct error *error)
{
    const struct merge_options *options = merger->options;
    const struct merge_report *report = merger->report;
    struct sink *sink = &merger->writer->sink;
    /* Only slow encodings of large batches are worth the threads. */
    bool is_slow = sink->seconds_per_digi > 10e-9 &&
                   merger->timeline.digis > merger->timeline.count * (BATCH_DIGIS / 4);
    int most = is_slow ? omp_get_max_threads() : 1;
    most = most < MOST_BATCHES ? most : MOST_BATCHES;
    bool lacks_start = false;
    for (int count = 0; (count = place_batches(merger, most, &lacks_start, error));) {
        if (count < 0 || (sink->encode && encode_batches(merger, count, error) < 0))
            return -1;
        for (int i = 0; i < count; i++)
            if (sink->write(sink, &merger->batches[i], error) < 0)
                return -1;
        if (options->on_progress)
            options->on_progress(options->context,
                                 (double)report->timeslices / (double)merger->timeline.count,
                                 report->digis);
    }
    if (lacks_start && merger->joint.unknown_path && merger->writer->format != &csv_format)
        warn(merger, "CSV has no start times of timeslices, so %s gives them as 0",
             options->output);
    return 0;
}

static int commit_output(struct merger *merger, struct error *error)
{
    /* The counters of full parts stand; those of bare ones are known only now. */
    if (merger->joint.bare_path) {
        json_t *description = merger->output.description;
        json_object_set_new(description, counter_specs[COUNT_TIMESLICES].name,
                            json_from_unsigned(merger->report->timeslices));
        json_object_set_new(description, counter_specs[COUNT_DIGIS].name,
                            json_from_unsigned(merger->report->digis));
    }
    const struct unpack_report links = {.links = merger->joint.links.counters};
    return digi_writer_commit(merger->writer, &links, &merger->report->output_bytes, error);
}

static int run(struct merger *merger, struct error *error)
{
    if (digi_writer_check(&merger->output, error) < 0 || list_inputs(merger, error) < 0 ||
        name_repeats(merger, error) < 0 || open_output(merger, error) < 0)
        return -1;
    name_losses(merger);
    return copy_batches(merger, error) < 0 ? -1 : commit_output(merger, error);
}

int merge_files(const struct merge_options *options, struct merge_report *report,
                struct error *error)
{
    *report = (struct merge_report){0};
    struct merger *merger = calloc(1, sizeof *merger);
    char *folder = strdup(options->output);
    if (!merger || !folder) {
        free(merger);
        free(folder);
        return error_no_memory(error);
    }
    merger->options = options;
    merger->report = report;
    merger->timeline = (struct timeline){
        .modules = &merger->modules, .stop = options->stop, .spool = {.folder = dirname(folder)}};
    merger->output = (struct writer_options){.path = options->output,
                                             .compress = options->compress,
                                             .sync = options->sync,
                                             .settings = &merger->settings};
    int status = run(merger, error);
    digi_writer_close(merger->writer);
    json_decref(merger->output.description);
    for (int i = 0; i < MOST_BATCHES; i++)
        batch_free(&merger->batches[i]);
    joint_description_free(&merger->joint);
    timeline_free(&merger->timeline);
    free(merger);
    free(folder);
    return status;
}
