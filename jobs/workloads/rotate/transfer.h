/* One input on its way to one output, a block at a time. */
#ifndef CBM_ROTATE_TRANSFER_H
#define CBM_ROTATE_TRANSFER_H

#include "jobs/workloads/rotate/engine.h"
#include "jobs/workloads/rotate/input.h"
#include "jobs/workloads/rotate/output.h"

struct transfer_paths {
    const char *input;
    char *matrices; /* NULL without */
    char *output;   /* NULL for standard output */
};

/* Starts as {0} but for the first three members. */
struct transfer {
    const struct transfer_paths *paths;
    const atomic_bool *stop;
    bool inverse;

    struct input input, matrices;
    struct output output;
    enum operation operation;
    double matrix[9];
};

/* Starts as {0}, and can be used again. */
struct block {
    struct lane lane;
    struct piece input, matrices;
    struct encoded encoded;
};

/* Call transfer_close after a failure too. */
int transfer_open(struct transfer *transfer, struct error *error);
void transfer_close(struct transfer *transfer);

/* The steps of a block, in order. Only one thread at a time may take. A block with fewer than
 * `wanted` rows is the last. */
int transfer_take(struct transfer *transfer, struct block *block, size_t wanted,
                  struct error *error);
int transfer_decode(const struct transfer *transfer, struct block *block, struct error *error);
/* The engine runs in between. */
int transfer_encode(const struct transfer *transfer, struct block *block, struct error *error);

void block_free(struct block *block);

#endif
