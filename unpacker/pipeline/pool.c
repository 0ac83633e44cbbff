/* Slots are reused with their buffers, the last used first, as it is in the cache. */
#include "unpacker/pipeline/scheduler.h"

#include <stdlib.h>

enum {
    /* What spare timeslices may hold, beside the one that was used last. */
    SPARE_BYTES = 256 << 20,
    /* Only a very dense moment or a very long event makes a table of a batch this large. */
    LARGEST_SPARE_TABLE = 16 << 20,
};

void *allocate_private(size_t size)
{
    size = (size / 64 + 1) * 64;
    void *memory = aligned_alloc(64, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static void free_timeslice_slot(const struct scheduler *scheduler, struct timeslice_slot *slot)
{
    for (size_t i = 0; i < scheduler->backend_count; i++) {
        void *state = slot->shares[i].work.state;
        if (state && scheduler->backends[i]->free_state)
            scheduler->backends[i]->free_state(state);
        free(state);
        free(slot->shares[i].links);
    }
    timeslice_free(&slot->slice);
    free(slot);
}

static struct timeslice_slot *new_timeslice_slot(const struct scheduler *scheduler)
{
    struct timeslice_slot *slot =
        calloc(1, sizeof *slot + scheduler->backend_count * sizeof *slot->shares);
    for (size_t i = 0; slot && i < scheduler->backend_count; i++) {
        struct share *share = &slot->shares[i];
        share->work.state = allocate_private(scheduler->backends[i]->state_size);
        share->links = calloc(counter_rows(scheduler, i), sizeof *share->links);
        if (!share->work.state || !share->links) {
            free_timeslice_slot(scheduler, slot);
            return NULL;
        }
    }
    return slot;
}

struct timeslice_slot *take_timeslice_slot(struct scheduler *scheduler)
{
    struct timeslice_slot *slot = scheduler->spare_timeslices;
    if (!slot)
        return new_timeslice_slot(scheduler);
    scheduler->spare_timeslices = slot->next;
    slot->next = NULL;
    slot->filling = 0;
    for (size_t i = 0; i < scheduler->backend_count; i++) {
        struct share *share = &slot->shares[i];
        *share = (struct share){.work.state = share->work.state, .links = share->links};
        memset(share->links, 0, counter_rows(scheduler, i) * sizeof *share->links);
    }
    return slot;
}

void return_timeslice_slot(struct scheduler *scheduler, struct timeslice_slot *slot)
{
    slot->next = scheduler->spare_timeslices;
    scheduler->spare_timeslices = slot;
    for (size_t held = 0; slot->next;) {
        struct timeslice_slot *older = slot->next;
        if (held + older->slice.raw.capacity <= SPARE_BYTES) {
            held += older->slice.raw.capacity;
            slot = older;
        } else {
            slot->next = older->next;
            free_timeslice_slot(scheduler, older);
        }
    }
}

static struct buffer *first_storage(const struct scheduler *scheduler, struct batch_slot *slot,
                                    size_t backend)
{
    return &slot->batch.tables[__builtin_ctz(scheduler->backends[backend]->makes)].storage;
}

struct batch_slot *take_batch_slot(struct scheduler *scheduler, size_t backend)
{
    struct batch_slot *slot = scheduler->spare_batches;
    if (slot) {
        scheduler->spare_batches = slot->next;
        slot->next = NULL;
        /* The memory moves to the new backend's table, so that a batch has it only once. */
        struct buffer *used = first_storage(scheduler, slot, slot->backend), was_used = *used;
        struct buffer *needed = first_storage(scheduler, slot, backend);
        *used = *needed;
        *needed = was_used;
    } else if (!(slot = calloc(1, sizeof *slot))) {
        return NULL;
    }
    batch_clear(&slot->batch, &scheduler->settings->content);
    return slot;
}

void return_batch_slot(struct scheduler *scheduler, struct batch_slot *slot)
{
    for (size_t i = 0; i < scheduler->settings->content.table_count; i++)
        if (slot->batch.tables[i].storage.capacity > LARGEST_SPARE_TABLE)
            table_free(&slot->batch.tables[i]);
    slot->next = scheduler->spare_batches;
    scheduler->spare_batches = slot;
}

void free_slots(struct scheduler *scheduler)
{
    struct timeslice_slot *timeslices[] = {scheduler->timeslices, scheduler->spare_timeslices};
    struct batch_slot *batches[] = {scheduler->batches, scheduler->spare_batches};
    for (int i = 0; i < 2; i++) {
        for (struct timeslice_slot *slot = timeslices[i], *next = NULL; slot; slot = next) {
            next = slot->next;
            free_timeslice_slot(scheduler, slot);
        }
        for (struct batch_slot *slot = batches[i], *next = NULL; slot; slot = next) {
            next = slot->next;
            batch_free(&slot->batch);
            free(slot);
        }
    }
}
