#include "unpacker/library/view.h"

#include "unpacker/detectors/sts/rules/word.h"

struct cbmunpack_batch {
    const struct batch *whole;
    const struct digis *digis;
    const uint32_t *addresses;
    size_t event_count;
    const struct cbmunpack_batch *pulser;
};

int viewer_show(const struct viewer *viewer, const struct batch *batch, const uint32_t *addresses,
                struct error *error)
{
    const struct cbmunpack_batch pulser = {batch, &batch->pulser, addresses, 0, NULL};
    const struct cbmunpack_batch view = {batch, &batch->digis, addresses, batch->events.count,
                                         &pulser};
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
    return batch->whole->timeslice_start / EPOCH_NS * EPOCH_NS;
}

int cbmunpack_ends_timeslice(const struct cbmunpack_batch *batch)
{
    return batch->whole->ends_timeslice;
}

size_t cbmunpack_digi_count(const struct cbmunpack_batch *batch)
{
    return batch->digis->count;
}

const uint32_t *cbmunpack_times(const struct cbmunpack_batch *batch)
{
    return batch->digis->time;
}

const uint16_t *cbmunpack_channels(const struct cbmunpack_batch *batch)
{
    return batch->digis->channel;
}

const uint8_t *cbmunpack_adcs(const struct cbmunpack_batch *batch)
{
    return batch->digis->adc;
}

const uint16_t *cbmunpack_modules(const struct cbmunpack_batch *batch)
{
    return batch->digis->module;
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
    if (number >= batch->event_count)
        return 0;
    const struct event *event = &batch->whole->events.list[number];
    *time = event->doubled_time / 2.0;
    *first = event->first;
    *count = event->count;
    return 1;
}
