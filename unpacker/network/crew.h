/* The sampler's record of its workers, and of the timeslices that they have not confirmed. */
#ifndef CBM_UNPACKER_CREW_H
#define CBM_UNPACKER_CREW_H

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
struct crew {
    struct member *members;
    size_t count;
    struct buffer storage;
};

/* Returns NULL for a stranger. */
struct member *crew_find(const struct crew *crew, const struct identity *identity);
/* Returns NULL on failure. Earlier members may move. */
struct member *crew_add(struct crew *crew, const struct identity *identity, const struct note *note,
                        struct error *error);
/* Another worker whose files those of `member` would replace, or NULL. */
struct member *crew_find_rival(const struct crew *crew, const struct member *member);
void crew_free(struct crew *crew);

int member_hold(struct member *member, uint64_t index, struct error *error);

size_t crew_count(const struct crew *crew, enum member_state state);
bool crew_lost_timeslices(const struct crew *crew);

/* Makes the error that names the lost workers' timeslices. `rest` is the index of the first that
 * was never handed out, or NULL. */
int crew_report_loss(const struct crew *crew, const uint64_t *rest, struct error *error);

#endif
