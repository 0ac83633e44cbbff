/* The timeslices of archives as messages, for the publisher and the sampler. */
#ifndef CBM_UNPACKER_REPLAY_H
#define CBM_UNPACKER_REPLAY_H

#include "unpacker/network/channel.h"
#include "unpacker/network/serve.h"
#include "unpacker/source/inputs.h"
#include "unpacker/source/message.h"

/* Starts as {0}. */
struct replay {
    const struct serve_options *options;
    struct serve_report *report;
    struct channel channel;
    bool shares; /* else it sends all systems */
    struct inputs inputs;
    struct timeslice slice;
    struct message message; /* of `slice` */
};

/* Opens the inputs, and then listens on the channel, which the caller has opened. */
int replay_start(struct replay *replay, struct error *error);
/* Also closes the channel. */
void replay_close(struct replay *replay);

/* Returns 1 with the next message laid out, or 0 at the end, or -1. */
int replay_next(struct replay *replay, struct error *error);

/* Takes the next `size` bytes of the message. The caller closes `part` unless this fails. */
int replay_take(struct replay *replay, zmq_msg_t *part, size_t size, struct error *error);

/* Fails once the caller was told to stop. */
int replay_check_stop(const struct replay *replay, struct error *error);

#endif
