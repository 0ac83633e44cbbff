/* The notes between a sampler and its workers. The choice says which side listens. A sample is a
 * row of messages, which the functions here hand over in place of ZeroMQ's sockets. */
#include "tests/fuzz/harness.h"
#include "unpacker/network/feeds.h"
#include "unpacker/network/serve.h"
#include "unpacker/network/share_protocol.h"

#include <errno.h>
#include <string.h>
#include <zmq.h>

#define ADDRESS "ipc://nowhere" /* which needs no key */

enum {
    PEERS = 4
};

/* Stands before each message. */
struct envelope {
    uint8_t peer;
    uint8_t gone; /* a bit for each peer that cannot be reached from now on */
    uint16_t size;
};

static struct wire {
    struct sample rest;
    struct envelope envelope;
    atomic_bool is_used_up;
    unsigned addressee;
    size_t unconfirmed[PEERS]; /* timeslices */
} wire;

/* NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

// clang-format off
void *zmq_ctx_new(void) { return &wire; }
int zmq_ctx_term(void *context) { return 0; }
void *zmq_socket(void *context, int type) { return &wire; }
int zmq_close(void *socket) { return 0; }
int zmq_bind(void *socket, const char *address) { return 0; }
int zmq_connect(void *socket, const char *address) { return 0; }
int zmq_socket_monitor(void *socket, const char *address, int events) { return 0; }
int zmq_setsockopt(void *socket, int option, const void *value, size_t size) { return 0; }
int zmq_getsockopt(void *socket, int option, void *value, size_t *size) { return 0; }
int zmq_poll(zmq_pollitem_t *items, int count, long timeout) { return 0; }
// clang-format on

static bool has(size_t size)
{
    errno = EAGAIN;
    if (wire.rest.size < size)
        wire.is_used_up = true;
    return !wire.is_used_up;
}

static bool take(void *target, size_t size)
{
    if (!has(size))
        return false;
    memcpy(target, wire.rest.bytes, size);
    wire.rest.bytes += size;
    wire.rest.size -= size;
    return true;
}

static struct note note_in(zmq_msg_t *message)
{
    struct note note = {0};
    if (zmq_msg_size(message) == sizeof note)
        memcpy(&note, zmq_msg_data(message), sizeof note);
    return note;
}

/* The sampler asks who speaks next. */
int zmq_recv(void *socket, void *identity, size_t size, int flags)
{
    if (!has(sizeof wire.envelope))
        return -1;
    *(uint8_t *)identity = wire.rest.bytes[0] % PEERS;
    return 1;
}

int zmq_msg_recv(zmq_msg_t *message, void *socket, int flags)
{
    if (!take(&wire.envelope, sizeof wire.envelope))
        return -1;
    zmq_msg_close(message);
    demand(zmq_msg_init_size(message, wire.envelope.size) == 0, "there is memory for a message");
    if (!take(zmq_msg_data(message), wire.envelope.size))
        return -1;
    struct note note = note_in(message);
    if (note.magic == SHARE_MAGIC && (note.kind == NOTE_CONFIRM || note.kind == NOTE_LEAVE))
        wire.unconfirmed[wire.envelope.peer % PEERS] = 0;
    /* A worker reserves the size that is announced, which libFuzzer would take for a fault. */
    if (note.size > UINT16_MAX && note.size <= MAX_TIMESLICE_BYTES)
        ((struct note *)zmq_msg_data(message))->size = UINT16_MAX;
    return wire.envelope.size;
}

int zmq_send(void *socket, const void *bytes, size_t size, int flags)
{
    if (!(flags & ZMQ_SNDMORE))
        return 0;
    wire.addressee = *(const uint8_t *)bytes;
    errno = EHOSTUNREACH;
    return wire.envelope.gone >> wire.addressee & 1 ? -1 : 0;
}

int zmq_msg_send(zmq_msg_t *message, void *socket, int flags)
{
    struct note note = note_in(message);
    wire.unconfirmed[wire.addressee] += note.magic == SHARE_MAGIC && note.kind == NOTE_TIMESLICE;
    return 0;
}

static void ignore_address(const char *address)
{
}

static void ignore_progress(void *context, double fraction, uint64_t bytes)
{
}

static int choose_all(const struct microslice_descriptor *first, const void *context)
{
    return 0;
}

/* NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name) */

static void be_sampler(uint64_t peers)
{
    const struct input_settings source = {
        .inputs = (const char *const[]){"base.tsa"}, .input_count = 1, .stop = &wire.is_used_up};
    const struct serve_options options = {.source = &source,
                                          .address = ADDRESS,
                                          .knows_peers = true,
                                          .peers = peers,
                                          .systems = {{UINT64_MAX}},
                                          .on_listening = ignore_address,
                                          .on_progress = ignore_progress};
    struct error error;
    if (succeeded(serve_share(&options, &(struct serve_report){0}, &error), &error))
        for (int peer = 0; peer < PEERS; peer++)
            demand(wire.unconfirmed[peer] == 0, "success means that all timeslices are confirmed");
}

static void be_worker(void)
{
    const struct feed_options options = {
        .address = ADDRESS, .idle_seconds = 60, .stop = &wire.is_used_up, .output = "out.h5"};
    struct error error;
    struct feed *feed = puller_open(&options, &error);
    demand(feed, "the worker starts");
    struct timeslice slice = {0};
    int status;
    while ((status = feed->next(feed, &(struct chooser){choose_all, NULL}, false, &slice, &error)) >
           0)
        continue;
    succeeded(status < 0 ? -1 : feed->confirm(feed, true, &error), &error);
    timeslice_free(&slice);
    feed->close(feed);
}

void fuzz(struct sample sample)
{
    wire = (struct wire){.rest = sample};
    if (sample.choice % PEERS)
        be_sampler(sample.choice % PEERS);
    else
        be_worker();
}
