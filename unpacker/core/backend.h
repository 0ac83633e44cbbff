/* What the pipeline asks of a backend. A timeslice passes `begin`, `load` for its parts, `plan`,
 * `unpack` for each batch, and `end`. Several timeslices are under way at once, and the calls of
 * `load` or `unpack` for one of them run side by side. */
#ifndef CBM_UNPACKER_CORE_BACKEND_H
#define CBM_UNPACKER_CORE_BACKEND_H

#include "unpacker/core/unpack.h"
#include "unpacker/source/timeslice.h"

/* One per thread. */
struct worker {
    struct counters *links; /* what the current call has counted; zero before it */
    double seconds[STAGE_KINDS];
    void *scratch; /* the backend's own, zeroed at first */
    struct error error;
};

/* One per timeslice under way, reused for later ones. */
struct workpiece {
    struct timeslice slice;
    void *state; /* the backend's own, zeroed at first */
    size_t batch_count;
};

/* Failures go to the worker's error. `wait`, `end` and `free_scratch` may be NULL. */
struct backend {
    size_t scratch_size, state_size;
    bool finds_events;      /* else the pipeline does, in the batches */
    int timeslices_at_once; /* however large they are */
    int waiting_threads;    /* beyond the user's number, for calls that sleep */
    size_t load_bytes;      /* a call of `load` gets parts until it has this much */
    bool plans_in_order;    /* a timeslice is planned only after the one before it */
    bool only_counts;       /* set by the pipeline if nobody looks at the digis */

    /* Until it is ready for work, or has failed to start. */
    int (*wait)(struct backend *, struct error *);
    /* Called for one timeslice at a time, in order. */
    int (*begin)(struct backend *, struct workpiece *, struct worker *);
    int (*load)(struct backend *, struct workpiece *, size_t first_part, size_t part_end,
                struct worker *);
    /* Sets `batch_count`, to 1 or more. */
    int (*plan)(struct backend *, struct workpiece *, struct worker *);
    /* Fills the digis of the batch, and adds its events. */
    int (*unpack)(struct backend *, struct workpiece *, size_t number, struct batch *,
                  struct worker *);
    void (*end)(struct workpiece *);
    /* These free what the scratch and the state point to. */
    void (*free_scratch)(void *scratch);
    void (*free_state)(void *state);
    void (*destroy)(struct backend *);
};

/* These return NULL on failure. `level` is an available one. */
struct backend *reference_backend_create(const struct unpack_settings *settings,
                                         struct error *error);
struct backend *cpu_backend_create(const struct unpack_settings *settings, enum simd_level level,
                                   struct error *error);

/* Loads a part into the timeslice's own memory, and counts the time as reading. */
int backend_load_part(struct workpiece *piece, size_t part, struct worker *worker);

/* For a backend that has whole streams, and cuts each after every BATCH_DIGIS rows. */
size_t batches_for(size_t digis, size_t pulser_digis);
size_t rows_in_batch(size_t rows, size_t batch);

#endif
