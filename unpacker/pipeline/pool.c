/* Slots and tickets are reused with their buffers, the last used first, as it is in the cache. */
#include "unpacker/pipeline/board.h"

#include <stdlib.h>

/* What spare slots may hold, beside the one that was used last. */
enum {
    SPARE_BYTES = 256 << 20
};

void *allocate_private(size_t size)
{
    size = (size / 64 + 1) * 64;
    void *memory = aligned_alloc(64, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static void free_slot(const struct board *board, struct slot *slot)
{
    board->backend->free_state(slot->piece.state);
    free(slot->piece.state);
    timeslice_free(&slot->piece.slice);
    free(slot);
}

static void free_ticket(struct ticket *ticket)
{
    batch_free(&ticket->batch);
    free(ticket);
}

struct slot *board_take_slot(struct board *board)
{
    size_t size =
        sizeof(struct slot) + board->settings->cabling->link_count * sizeof(struct counters);
    struct slot *slot = board->spare_slots;
    if (slot) {
        board->spare_slots = slot->next;
        struct workpiece piece = slot->piece;
        memset(slot, 0, size);
        slot->piece = piece;
        return slot;
    }
    slot = calloc(1, size);
    if (slot && (slot->piece.state = allocate_private(board->backend->state_size)))
        return slot;
    free(slot);
    return NULL;
}

void board_return_slot(struct board *board, struct slot *slot)
{
    slot->next = board->spare_slots;
    board->spare_slots = slot;
    for (size_t held = 0; slot->next;) {
        struct slot *older = slot->next;
        if (held + older->piece.slice.raw.capacity <= SPARE_BYTES) {
            held += older->piece.slice.raw.capacity;
            slot = older;
        } else {
            slot->next = older->next;
            free_slot(board, older);
        }
    }
}

struct ticket *board_take_ticket(struct board *board)
{
    struct ticket *ticket = board->spare_tickets;
    if (!ticket)
        return calloc(1, sizeof *ticket);
    board->spare_tickets = ticket->next;
    ticket->next = NULL;
    return ticket;
}

void board_return_ticket(struct board *board, struct ticket *ticket)
{
    /* Only a very dense epoch or a very long event makes a batch this large. */
    if (ticket->batch.digis.capacity > 8 * BATCH_DIGIS) {
        free_ticket(ticket);
        return;
    }
    ticket->next = board->spare_tickets;
    board->spare_tickets = ticket;
}

static void free_slots(const struct board *board, struct slot *slot)
{
    for (struct slot *next = NULL; slot; slot = next) {
        next = slot->next;
        free_slot(board, slot);
    }
}

static void free_tickets(struct ticket *ticket)
{
    for (struct ticket *next = NULL; ticket; ticket = next) {
        next = ticket->next;
        free_ticket(ticket);
    }
}

void board_free_lists(struct board *board)
{
    free_slots(board, board->slots);
    free_slots(board, board->spare_slots);
    free_tickets(board->tickets);
    free_tickets(board->spare_tickets);
}
