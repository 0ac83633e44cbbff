/* The jobs of the pipeline. Each looks for its kind of work on the board, and does one piece.
 *
 *   read ► load (parts, side by side) ► plan ► unpack (batches, side by side)
 *        ► trigger and place (in order) ► encode (side by side) ► write (in order)
 */
#include "common/clock.h"
#include "unpacker/pipeline/board.h"

enum {
    /* A timeslice beyond the backend's number is started only while those under way are smaller
     * than this. */
    BYTES_UNDER_WAY = 128 << 20,
    MAX_SLOTS = 32,
    MAX_TICKETS = 96,
};

static void keep_first_error(struct board *board, const struct error *error)
{
    if (!board->has_error)
        *board->error = *error;
    board->has_error = true;
}

void board_fail(struct board *board, const struct error *error)
{
    keep_first_error(board, error);
    board->must_stop = true;
}

/* Whoever takes a job wakes the next thread, which may find another. */
static void start_job(struct board *board)
{
    pthread_mutex_unlock(&board->lock);
    pthread_cond_signal(&board->changed);
}

static bool end_job(struct board *board, const struct worker *worker, int status)
{
    pthread_mutex_lock(&board->lock);
    if (status < 0)
        board_fail(board, &worker->error);
    return true;
}

static bool fail_for_memory(struct board *board, struct worker *worker)
{
    start_job(board);
    return end_job(board, worker, error_no_memory(&worker->error));
}

static void collect_counts(const struct board *board, struct slot *slot, struct worker *worker)
{
    for (size_t link = 0; link < board->settings->cabling->link_count; link++) {
        counters_add(&slot->links[link], &worker->links[link]);
        worker->links[link] = (struct counters){0};
    }
}

static void tell_progress(const struct board *board)
{
    if (!board->settings->on_progress)
        return;
    const struct slot *slot = board->slots;
    struct unpack_progress progress = {.fraction = board->fraction_read,
                                       .sts_bytes = board->report->total.of[COUNT_BYTES],
                                       .total = &board->report->total,
                                       .archive_bytes = board->report->archive_bytes};
    if (slot) {
        double done =
            slot->is_planned ? (double)slot->batches_done / (double)slot->piece.batch_count : 0;
        progress.fraction =
            slot->fraction_before + done * (slot->fraction_after - slot->fraction_before);
        progress.sts_bytes += (uint64_t)(done * (double)slot->piece.slice.raw_size);
    }
    board->settings->on_progress(board->settings->context, &progress);
}

void board_update_report(struct board *board)
{
    board->report->truncated = board->inputs.truncated;
    board->report->total.of[COUNT_TRIGGERS] = board->triggers;
    board->report->total.of[COUNT_EVENT_DIGIS] = board->event_digis;
}

static bool is_section_read(const struct board *board)
{
    const struct sections *sections = board->settings->sections;
    return sections && board->section_timeslices == sections->timeslices;
}

/* It takes the reader's turn, so that no other job runs beside it. */
static bool section_job(struct board *board, struct worker *worker)
{
    if (board->is_reading || !is_section_read(board) || board->slots || board->tickets)
        return false;
    struct sections *sections = board->settings->sections;
    board->is_reading = true;
    board_update_report(board);
    start_job(board);
    double last = clock_seconds();
    int status = inputs_check_loss(board->settings, board->report, &worker->error);
    if (status == 0)
        status = sections->end(sections, board->report, &worker->error);
    worker->seconds[STAGE_WRITE] += clock_lap(&last);
    end_job(board, worker, status);
    board->is_reading = false;
    board->section_timeslices = 0;
    return true;
}

static bool has_room_to_read(const struct board *board)
{
    size_t count = 0;
    uint64_t bytes = 0;
    for (const struct slot *slot = board->slots; slot; slot = slot->next, count++)
        bytes += slot->piece.slice.raw_size;
    return count < (size_t)board->threads && count < MAX_SLOTS &&
           (count < (size_t)board->backend->timeslices_at_once || bytes < BYTES_UNDER_WAY);
}

static bool read_job(struct board *board, struct worker *worker)
{
    if (board->is_reading || board->inputs_ended || is_section_read(board) ||
        !has_room_to_read(board))
        return false;
    struct slot *slot = board_take_slot(board);
    if (!slot)
        return fail_for_memory(board, worker);
    board->is_reading = true;
    start_job(board);
    double last = clock_seconds();
    int found = inputs_next(&board->inputs, &slot->piece.slice, &worker->error);
    worker->seconds[STAGE_READ] += clock_lap(&last);
    end_job(board, worker,
            found == 1 ? board->backend->begin(board->backend, &slot->piece, worker) : 0);
    board->is_reading = false;
    inputs_tell_warning(&board->inputs);

    if (found == 1) {
        board->section_timeslices++;
        collect_counts(board, slot, worker);
        slot->archive_bytes = inputs_passed_bytes(&board->inputs);
        slot->fraction_before = board->fraction_read;
        slot->fraction_after = board->fraction_read = inputs_fraction(&board->inputs);
        struct slot **end = &board->slots;
        while (*end)
            end = &(*end)->next;
        *end = slot;
        return true;
    }
    board_return_slot(board, slot);
    board->inputs_ended = found <= 0;
    /* Earlier timeslices are finished, so that the counters do not depend on the threads. */
    if (found < 0)
        keep_first_error(board, &worker->error);
    if (found == 2)
        tell_progress(board);
    return true;
}

static bool load_job(struct board *board, struct worker *worker)
{
    struct slot *slot = board->slots;
    while (slot && slot->parts_started == slot->piece.slice.part_count)
        slot = slot->next;
    if (!slot)
        return false;
    const struct timeslice *slice = &slot->piece.slice;
    size_t first = slot->parts_started, end = first;
    for (uint64_t bytes = 0; end < slice->part_count && bytes < board->backend->load_bytes; end++)
        bytes += slice->parts[end].size;
    slot->parts_started = end;
    start_job(board);
    end_job(board, worker, board->backend->load(board->backend, &slot->piece, first, end, worker));
    slot->parts_done += end - first;
    collect_counts(board, slot, worker);
    return true;
}

static bool plan_job(struct board *board, struct worker *worker)
{
    struct slot *slot = board->slots;
    while (slot && (slot->is_planning || slot->parts_done < slot->piece.slice.part_count))
        slot = slot->is_planned || !board->backend->plans_in_order ? slot->next : NULL;
    if (!slot)
        return false;
    slot->is_planning = true;
    start_job(board);
    end_job(board, worker, board->backend->plan(board->backend, &slot->piece, worker));
    slot->is_planned = true;
    collect_counts(board, slot, worker);
    return true;
}

static void retire_slots(struct board *board, struct worker *worker)
{
    struct unpack_report *report = board->report;
    const struct cabling *cabling = board->settings->cabling;
    for (struct slot *slot = NULL; (slot = board->slots) && slot->is_planned &&
                                   slot->batches_done == slot->piece.batch_count;) {
        for (size_t link = 0; link < cabling->link_count; link++) {
            counters_add(&report->links[link], &slot->links[link]);
            counters_add(&report->total, &slot->links[link]);
            losses_add(&report->losses,
                       (struct link_loss){LOSS_DAMAGED_MICROSLICES, cabling->links[link].equipment,
                                          slot->links[link].of[COUNT_DAMAGED_BYTES]});
        }
        report->archive_bytes = slot->archive_bytes;
        report->total.of[COUNT_TIMESLICES]++;
        count_skipped(&slot->piece.slice, report);
        if (timeslice_set_add(&report->timeslices, slot->piece.slice.index, &worker->error) < 0)
            board_fail(board, &worker->error);
        board->slots = slot->next;
        if (board->backend->end)
            board->backend->end(&slot->piece);
        board_return_slot(board, slot);
    }
}

static bool unpack_job(struct board *board, struct worker *worker)
{
    struct slot *slot = board->slots;
    while (slot && slot->is_planned && slot->batches_started == slot->piece.batch_count)
        slot = slot->next;
    struct ticket **end = &board->tickets;
    int tickets = 0;
    for (; *end; end = &(*end)->next)
        tickets++;
    if (!slot || !slot->is_planned || tickets >= 2 * board->threads || tickets >= MAX_TICKETS)
        return false;
    struct ticket *ticket = *end = board_take_ticket(board);
    if (!ticket)
        return fail_for_memory(board, worker);

    size_t number = slot->batches_started++;
    struct batch *batch = &ticket->batch;
    ticket->state = TICKET_UNPACKING;
    batch->timeslice_index = slot->piece.slice.index;
    batch->timeslice_start = slot->piece.slice.start;
    batch->pulser.count = batch->events.count = 0;
    batch->ends_timeslice = number + 1 == slot->piece.batch_count;
    start_job(board);
    end_job(board, worker,
            board->backend->unpack(board->backend, &slot->piece, number, batch, worker));
    if (board->must_stop)
        return true;
    bool needs_placing = board->sink->place || board->settings->trigger.threshold;
    ticket->state = needs_placing ? TICKET_UNPACKED : TICKET_PLACED;
    slot->batches_done++;
    collect_counts(board, slot, worker);
    retire_slots(board, worker);
    tell_progress(board);
    return true;
}

static void count_events(struct board *board, const struct batch *batch)
{
    board->triggers += batch->events.count;
    for (size_t i = 0; i < batch->events.count; i++) {
        const struct event *event = &batch->events.list[i];
        uint32_t shared =
            board->last_event_end > event->first ? board->last_event_end - event->first : 0;
        board->event_digis += event->count - shared;
        board->last_event_end = event->first + event->count;
    }
    if (batch->ends_timeslice)
        board->last_event_end = 0;
}

static int place(struct board *board, struct batch *batch, struct worker *worker, double *last)
{
    if (board->settings->trigger.threshold) {
        if (!board->backend->finds_events &&
            event_builder_take(&board->event_builder, batch, &worker->error) < 0)
            return -1;
        count_events(board, batch);
        worker->seconds[STAGE_TRIGGER] += clock_lap(last);
    }
    return sink_place(board->sink, batch, &worker->error);
}

/* Takes a ticket through the step that it is waiting for. */
static void run_sink_step(struct board *board, struct ticket *ticket, struct worker *worker)
{
    struct sink *sink = board->sink;
    enum ticket_state step = ++ticket->state;
    if ((step == TICKET_ENCODING && !sink->encode) || (step == TICKET_WRITING && !sink->write))
        return;
    start_job(board);
    double last = clock_seconds();
    int status = step == TICKET_PLACING    ? place(board, &ticket->batch, worker, &last)
                 : step == TICKET_ENCODING ? sink->encode(sink, &ticket->batch, &worker->error)
                                           : sink->write(sink, &ticket->batch, &worker->error);
    worker->seconds[STAGE_WRITE] += clock_lap(&last);
    end_job(board, worker, status);
}

static bool place_job(struct board *board, struct worker *worker)
{
    struct ticket *ticket = board->tickets;
    while (ticket && ticket->state >= TICKET_PLACED)
        ticket = ticket->next;
    if (!ticket || ticket->state != TICKET_UNPACKED)
        return false;
    run_sink_step(board, ticket, worker);
    ticket->state = TICKET_PLACED;
    return true;
}

static bool encode_job(struct board *board, struct worker *worker)
{
    struct ticket *ticket = board->tickets;
    while (ticket && ticket->state != TICKET_PLACED)
        ticket = ticket->next;
    if (!ticket)
        return false;
    run_sink_step(board, ticket, worker);
    ticket->state = TICKET_ENCODED;
    return true;
}

static bool write_job(struct board *board, struct worker *worker)
{
    struct ticket *ticket = board->tickets;
    if (!ticket || ticket->state != TICKET_ENCODED)
        return false;
    run_sink_step(board, ticket, worker);
    board->tickets = ticket->next;
    board_return_ticket(board, ticket);
    return true;
}

/* Steps that only one thread can do come first, as the others wait for them. Then those that free
 * memory. */
bool board_do_job(struct board *board, struct worker *worker)
{
    return write_job(board, worker) || place_job(board, worker) || read_job(board, worker) ||
           plan_job(board, worker) || encode_job(board, worker) || unpack_job(board, worker) ||
           load_job(board, worker) || section_job(board, worker);
}
