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

static void take_digis(struct rows *list, const struct digis *digis, size_t timeslice)
{
    struct collected_digi *rows = add_rows(list, digis->count, sizeof *rows);
    for (size_t i = 0; i < digis->count; i++)
        rows[i] = (struct collected_digi){digis->time[i], digis->module[i], digis->channel[i],
                                          digis->adc[i], (uint16_t)timeslice};
}

static int take_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    (void)error;
    struct collection *collection = (struct collection *)sink;
    take_digis(&collection->digis, &batch->digis, collection->timeslices.count);
    take_digis(&collection->pulser, &batch->pulser, collection->timeslices.count);
    struct event *events = add_rows(&collection->events, batch->events.count, sizeof *events);
    for (size_t i = 0; i < batch->events.count; i++)
        events[i] = batch->events.list[i];
    if (batch->ends_timeslice) {
        struct collected_timeslice *row = add_rows(&collection->timeslices, 1, sizeof *row);
        *row = (struct collected_timeslice){batch->timeslice_index, batch->timeslice_start,
                                            collection->events.count};
    }
    return 0;
}

void collect_run(struct collection *collection, const struct unpack_settings *settings)
{
    collection->sink.write = take_batch;
    collection->status =
        unpack_run(settings, &collection->sink, &collection->report, &collection->error);
}

void collect_file(struct collection *collection, const char *path)
{
    struct batch batch = {0};
    struct digi_reader *reader = digi_reader_open(path, &collection->error);
    int status = reader ? 1 : -1;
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

static void assert_same_counters(const struct counters *found, const struct counters *expected,
                                 const char *what)
{
    for (int i = 0; i < COUNTER_KINDS; i++)
        if (found->of[i] != expected->of[i])
            fail_msg("%s: %s is %" PRIu64 ", expected %" PRIu64, what, counter_specs[i].name,
                     found->of[i], expected->of[i]);
}

void assert_same_run(const struct collection *found, const struct collection *expected,
                     size_t link_count, const char *what)
{
    if (found->status != expected->status ||
        (found->status < 0 && strcmp(found->error.message, expected->error.message) != 0))
        fail_msg("%s: ended with \"%s\", expected \"%s\"", what, found->error.message,
                 expected->error.message);
    assert_same_counters(&found->report.total, &expected->report.total, what);
    for (size_t link = 0; link < link_count; link++)
        assert_same_counters(&found->report.links[link], &expected->report.links[link], what);
    assert_same_rows(found, expected, what);
}
