/* The sampler's record of its workers, and of the timeslices that they have not confirmed. */
#ifndef CBM_UNPACKER_WORKERS_H
#define CBM_UNPACKER_WORKERS_H

#include "unpacker/core/buffer.h"
#include "unpacker/network/share_protocol.h"

#include <stdbool.h>

enum {
    MAX_WORKERS = 4096
};

/* By which ZeroMQ knows a connection. */
struct identity {
    size_t size;
    uint8_t bytes[255];
};

enum member_state {
    MEMBER_WORKING,
    MEMBER_LEFT,
    MEMBER_LOST,
};

struct member {
    struct identity identity;
    char name[sizeof((struct note *)0)->worker];
    enum member_state state;
    struct buffer held; /* uint64_t timeslice indices */
    size_t held_count;
    uint64_t output; /* as in its notes */
    bool has_confirmed;
};

/* Starts as {0}. */
struct workers {
    struct member *members;
    size_t count;
    struct buffer storage;
};

/* Returns NULL for a stranger. */
struct member *workers_find(const struct workers *workers, const struct identity *identity);
/* Returns NULL on failure. Earlier members may move. */
struct member *workers_add(struct workers *workers, const struct identity *identity,
                           const struct note *note, struct error *error);
/* Another worker whose files those of `member` would replace, or NULL. */
struct member *workers_find_rival(const struct workers *workers, const struct member *member);
void workers_free(struct workers *workers);

int member_hold(struct member *member, uint64_t index, struct error *error);

size_t workers_count(const struct workers *workers, enum member_state state);
bool workers_lost_timeslices(const struct workers *workers);

/* Makes the error that names the lost workers' timeslices. `rest` is the index of the first that
 * was never handed out, or NULL. */
int workers_report_loss(const struct workers *workers, const uint64_t *rest, struct error *error);

#endif
