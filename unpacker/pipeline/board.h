/* The board on which the threads find their jobs. All of it is guarded by its lock, which a job
 * gives up while it works. */
#ifndef CBM_UNPACKER_BOARD_H
#define CBM_UNPACKER_BOARD_H

#include "unpacker/core/backend.h"
#include "unpacker/source/inputs.h"
#include "unpacker/stages/events/event_builder.h"

#include <pthread.h>

/* A timeslice under way. */
struct slot {
    struct slot *next;
    struct workpiece piece;
    size_t parts_started, parts_done, batches_started, batches_done;
    bool is_planning, is_planned;
    double fraction_before, fraction_after;
    uint64_t archive_bytes; /* up to its end */
    struct counters links[];
};

enum ticket_state {
    TICKET_UNPACKING,
    TICKET_UNPACKED,
    TICKET_PLACING,
    TICKET_PLACED,
    TICKET_ENCODING,
    TICKET_ENCODED,
    TICKET_WRITING,
};

/* A batch under way. */
struct ticket {
    struct ticket *next;
    enum ticket_state state;
    struct batch batch;
};

struct board {
    const struct unpack_settings *settings;
    struct backend *backend;
    struct sink *sink;
    struct unpack_report *report;
    int threads; /* those that mostly wait included */

    pthread_mutex_t lock;
    pthread_cond_t changed;

    struct inputs inputs; /* belongs to the thread that reads */
    bool is_reading, inputs_ended;
    double fraction_read;
    uint64_t section_timeslices; /* read since the last section ended */

    /* These belong to the thread that places. */
    struct event_builder event_builder;
    uint64_t triggers, event_digis;
    uint32_t last_event_end;

    /* Those under way, oldest first; the spare ones, last used first. */
    struct slot *slots, *spare_slots;
    struct ticket *tickets, *spare_tickets;

    bool must_stop; /* jobs that have not started are dropped */
    bool has_error;
    struct error *error;
};

/* Does the most urgent job that can be done now. Returns false if there is none. */
bool board_do_job(struct board *board, struct worker *worker);

/* Brings the report up to date with what the board counts itself. */
void board_update_report(struct board *board);

/* Stops the run. The first error is kept. */
void board_fail(struct board *board, const struct error *error);

/* These give a spare one or a new one, outside any list; NULL if memory is short. */
struct slot *board_take_slot(struct board *board);
struct ticket *board_take_ticket(struct board *board);
/* These take one that is in no list. */
void board_return_slot(struct board *board, struct slot *slot);
void board_return_ticket(struct board *board, struct ticket *ticket);
void board_free_lists(struct board *board);

/* Zeroed and aligned for vectors; free() takes it. */
void *allocate_private(size_t size);

#endif
