/* A ZeroMQ socket with a context of its own. */
#ifndef CBM_UNPACKER_CHANNEL_H
#define CBM_UNPACKER_CHANNEL_H

#include "common/error.h"

#include <stdbool.h>
#include <zmq.h>

/* No call waits longer than this, so that the caller sees a signal. */
enum {
    CHANNEL_WAIT_MS = 200
};

/* Starts as {0}. */
struct channel {
    void *context, *socket;
    const char *address;
};

bool is_stream_address(const char *word);

/* Checks the form of `address`, which must outlive the channel. At most `queued` messages wait in
 * each direction. Call channel_close after a failure too. */
int channel_open(struct channel *channel, int type, const char *address, int queued,
                 struct error *error);
void channel_set(const struct channel *channel, int option, int value);

/* Whether its address is a path. */
bool channel_is_local(const struct channel *channel);
/* Unlike ipc://@NAME, which has no permissions. */
bool channel_has_socket_file(const struct channel *channel);

int channel_connect(const struct channel *channel, struct error *error);
/* Gives the address that was taken, in which a port "*" has become a number. A socket file is
 * for its owner alone. */
int channel_listen(const struct channel *channel, char taken[256], struct error *error);

/* Whether the call that has just failed only ran out of time, or met a signal. */
bool channel_must_retry(void);
/* For any other failure of a call. */
int channel_fail(const struct channel *channel, struct error *error);

/* Takes the parts that follow `part` in its message, and returns whether there were any. */
bool channel_drop_rest(const struct channel *channel, const zmq_msg_t *part);

/* Drops what is not sent yet, unless ZMQ_LINGER was set. A signal ends that wait. */
void channel_close(struct channel *channel);

#endif
