#include "tests/unit/unpacker/support/collection.h"

#include "tests/unit/common/support/testing.h"
#include "unpacker/formats/reader.h"

#include <inttypes.h>
#include <stdlib.h>

/* Runs on any thread, where cmocka's assertions cannot be used. */
static void *add_rows(struct rows *rows, size_t count, size_t row_size)
{
    struct error error;
    if (buffer_reserve(&rows->storage, (rows->count + count) * row_size, &error) < 0)
        abort();
    rows->count += count;
    return (char *)rows->storage.data + (rows->count - count) * row_size;
}

static void take_digis(struct rows *list, const struct table *table, size_t timeslice)
{
    const struct sts_columns digis = sts_columns(table);
    struct collected_digi *rows = add_rows(list, table->rows, sizeof *rows);
    for (size_t i = 0; i < table->rows; i++)
        rows[i] = (struct collected_digi){digis.time[i], digis.module[i], digis.channel[i],
                                          digis.adc[i], (uint16_t)timeslice};
}

static int take_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    (void)error;
    struct collection *collection = (struct collection *)sink;
    const struct content *content = collection->content;
    size_t timeslice = collection->timeslices.count;
    take_digis(&collection->digis, batch_table(batch, content, "sts"), timeslice);
    take_digis(&collection->pulser, batch_table(batch, content, "pulser"), timeslice);
    const struct event_ranges ranges = event_ranges_of(batch, content, "sts");
    struct event *events = add_rows(&collection->events, ranges.count, sizeof *events);
    for (size_t i = 0; i < ranges.count; i++)
        events[i] =
            (struct event){(uint32_t)(2 * ranges.times[i]), ranges.firsts[i], ranges.counts[i]};
    if (batch->ends_timeslice) {
        struct collected_timeslice *row = add_rows(&collection->timeslices, 1, sizeof *row);
        *row = (struct collected_timeslice){batch->timeslice_index, batch->timeslice_start,
                                            collection->events.count};
    }
    return 0;
}

void collect_run(struct collection *collection, const struct sts_run *settings)
{
    struct prepared_run run;
    sts_run_prepare(&run, settings);
    collection->sink.write = take_batch;
    collection->content = &run.settings.content;
    collection->status =
        unpack_run(&run.settings, &collection->sink, &collection->report, &collection->error);
    collection->content = NULL;
    content_free(&run.settings.content);
}

void collect_file(struct collection *collection, const char *path)
{
    struct batch batch = {0};
    struct digi_reader *reader = digi_reader_open(path, &collection->error);
    int status = reader ? 1 : -1;
    collection->content = reader ? &reader->content : NULL;
    while (status > 0 && (status = digi_reader_next(reader, &batch, &collection->error)) > 0)
        take_batch(&collection->sink, &batch, &collection->error);
    batch_free(&batch);
    digi_reader_close(reader);
    if (status < 0)
        fail_msg("%s", collection->error.message);
}

void collection_free(struct collection *collection)
{
    buffer_free(&collection->digis.storage);
    buffer_free(&collection->pulser.storage);
    buffer_free(&collection->events.storage);
    buffer_free(&collection->timeslices.storage);
    unpack_report_free(&collection->report);
    *collection = (struct collection){0};
}

static void assert_same_list(const struct rows *found, const struct rows *expected, size_t row_size,
                             const char *name, const char *what)
{
    if (found->count != expected->count)
        fail_msg("%s: %zu %s, expected %zu", what, found->count, name, expected->count);
    for (size_t i = 0; i < found->count; i++)
        if (memcmp((const char *)found->storage.data + i * row_size,
                   (const char *)expected->storage.data + i * row_size, row_size) != 0)
            fail_msg("%s: row %zu of the %s differs", what, i, name);
}

void assert_same_rows(const struct collection *found, const struct collection *expected,
                      const char *what)
{
    assert_same_list(&found->timeslices, &expected->timeslices, sizeof(struct collected_timeslice),
                     "timeslices", what);
    assert_same_list(&found->digis, &expected->digis, sizeof(struct collected_digi), "digis", what);
    assert_same_list(&found->pulser, &expected->pulser, sizeof(struct collected_digi),
                     "pulser digis", what);
    assert_same_list(&found->events, &expected->events, sizeof(struct event), "events", what);
}

static void assert_same_counters(const struct producer *producer, const struct counters *found,
                                 const struct counters *expected, const char *what)
{
    for (size_t i = 0; producer->counters[i].name; i++)
        if (found->of[i] != expected->of[i])
            fail_msg("%s: %s is %" PRIu64 ", expected %" PRIu64, what, producer->counters[i].name,
                     found->of[i], expected->of[i]);
}

void assert_same_run(const struct collection *found, const struct collection *expected,
                     const char *what)
{
    if (found->status != expected->status ||
        (found->status < 0 && strcmp(found->error.message, expected->error.message) != 0))
        fail_msg("%s: ended with \"%s\", expected \"%s\"", what, found->error.message,
                 expected->error.message);
    for (size_t i = 0; i < found->report.tallies.count; i++) {
        const struct tally *one = &found->report.tallies.of[i],
                           *other = &expected->report.tallies.of[i];
        assert_same_counters(one->producer, &one->total, &other->total, what);
        for (size_t link = 0; link < one->link_count; link++)
            assert_same_counters(one->producer, &one->links[link], &other->links[link], what);
    }
    assert_same_rows(found, expected, what);
}
