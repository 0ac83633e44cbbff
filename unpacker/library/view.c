#include "unpacker/library/view.h"

#include "unpacker/detectors/sts/sts_tables.h"

struct cbmunpack_batch {
    const struct batch *whole;
    const struct content *content;
    const struct table *digis;
    const uint32_t *addresses;
    struct event_ranges events;
    const struct cbmunpack_batch *pulser;
};

static struct cbmunpack_batch view_of(const struct batch *batch, const struct content *content,
                                      const char *table)
{
    int number = content_find(content, table);
    return (struct cbmunpack_batch){
        .whole = batch,
        .content = content,
        .digis = batch_table(batch, content, table),
        .addresses = number < 0 ? NULL : content_addresses(content, (size_t)number),
        .events = event_ranges_of(batch, content, table)};
}

int viewer_show(const struct viewer *viewer, const struct batch *batch,
                const struct content *content, struct error *error)
{
    struct cbmunpack_batch view = view_of(batch, content, sts_digi_table.name);
    struct cbmunpack_batch pulser = view_of(batch, content, sts_pulser_table.name);
    pulser.addresses = pulser.digis->rows > 0 ? pulser.addresses : view.addresses;
    view.pulser = &pulser;
    if (viewer->handler && viewer->handler(viewer->context, &view) != 0)
        return error_set(error, ERROR_INTERRUPTED, "stopped by the handler of the batches");
    return 0;
}

uint64_t cbmunpack_timeslice_index(const struct cbmunpack_batch *batch)
{
    return batch->whole->timeslice_index;
}

uint64_t cbmunpack_timeslice_origin(const struct cbmunpack_batch *batch)
{
    return table_origin(&sts_digi_table, batch->whole->timeslice_start);
}

int cbmunpack_ends_timeslice(const struct cbmunpack_batch *batch)
{
    return batch->whole->ends_timeslice;
}

size_t cbmunpack_digi_count(const struct cbmunpack_batch *batch)
{
    return batch->digis->rows;
}

const uint32_t *cbmunpack_times(const struct cbmunpack_batch *batch)
{
    return sts_columns(batch->digis).time;
}

const uint16_t *cbmunpack_channels(const struct cbmunpack_batch *batch)
{
    return sts_columns(batch->digis).channel;
}

const uint8_t *cbmunpack_adcs(const struct cbmunpack_batch *batch)
{
    return sts_columns(batch->digis).adc;
}

const uint16_t *cbmunpack_modules(const struct cbmunpack_batch *batch)
{
    return sts_columns(batch->digis).module;
}

const uint32_t *cbmunpack_addresses(const struct cbmunpack_batch *batch)
{
    return batch->addresses;
}

const struct cbmunpack_batch *cbmunpack_pulser(const struct cbmunpack_batch *batch)
{
    return batch->pulser;
}

int cbmunpack_event(const struct cbmunpack_batch *batch, size_t number, double *time,
                    uint64_t *first, uint64_t *count)
{
    if (number >= batch->events.count)
        return 0;
    *time = batch->events.times[number];
    *first = batch->events.firsts[number];
    *count = batch->events.counts[number];
    return 1;
}

/* NULL if the run or the file has no such table, or if "store" leaves it out. */
static const struct content_table *stored_table(const struct cbmunpack_batch *batch,
                                                const char *name)
{
    int number = name ? content_find(batch->content, name) : -1;
    return number >= 0 && batch->content->tables[number].is_stored ? &batch->content->tables[number]
                                                                   : NULL;
}

size_t cbmunpack_row_count(const struct cbmunpack_batch *batch, const char *table)
{
    return stored_table(batch, table) ? batch_table(batch->whole, batch->content, table)->rows : 0;
}

const void *cbmunpack_column(const struct cbmunpack_batch *batch, const char *table,
                             const char *column, enum cbmunpack_type type)
{
    static const enum cbmunpack_type public_types[] = {
        [TYPE_U8] = CBMUNPACK_UINT8,   [TYPE_I8] = CBMUNPACK_INT8,    [TYPE_U16] = CBMUNPACK_UINT16,
        [TYPE_U32] = CBMUNPACK_UINT32, [TYPE_U64] = CBMUNPACK_UINT64, [TYPE_F32] = CBMUNPACK_FLOAT,
        [TYPE_F64] = CBMUNPACK_DOUBLE};
    if (!column || cbmunpack_row_count(batch, table) == 0)
        return NULL;
    const struct table *rows = batch_table(batch->whole, batch->content, table);
    for (size_t i = 0; *rows->spec->columns[i].name; i++)
        if (strcmp(rows->spec->columns[i].name, column) == 0)
            return public_types[rows->spec->columns[i].type] == type ? rows->columns[i] : NULL;
    return NULL;
}

const uint32_t *cbmunpack_table_addresses(const struct cbmunpack_batch *batch, const char *table)
{
    const struct content_table *stored = stored_table(batch, table);
    return stored ? stored->addresses.data : NULL;
}

uint64_t cbmunpack_table_origin(const struct cbmunpack_batch *batch, const char *table)
{
    const struct content_table *stored = stored_table(batch, table);
    return stored ? table_origin(&stored->spec, batch->whole->timeslice_start) : 0;
}
