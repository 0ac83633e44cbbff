#include "common/clock.h"
#include "unpacker/network/replay.h"

#include <math.h>
#include <unistd.h>

enum {
    QUEUED_MESSAGES = 2
};
/* A longer step in the data's time, as between two runs, is not waited for. */
static const uint64_t LONGEST_PAUSE_NS = 10000000000;

struct pace {
    bool is_running;
    uint64_t last_start;
    double last_due;
};

/* Unlike a PUB socket, an XPUB socket shows each subscription, as a 1 and the prefix. */
static int meet_subscribers(struct replay *replay, uint64_t wanted, struct error *error)
{
    for (;;) {
        bool waits = replay->report->peers < wanted;
        uint8_t kind = 0;
        if (replay_check_stop(replay, error) < 0)
            return -1;
        if (zmq_recv(replay->channel.socket, &kind, 1, waits ? 0 : ZMQ_DONTWAIT) >= 0)
            replay->report->peers += kind == 1;
        else if (!channel_must_retry())
            return channel_fail(&replay->channel, error);
        else if (!waits)
            return 0;
    }
}

static int keep_pace(struct pace *pace, const struct replay *replay, struct error *error)
{
    uint64_t start = replay->slice.start, step = start - pace->last_start;
    bool follows = pace->is_running && step <= LONGEST_PAUSE_NS;
    *pace = (struct pace){true, start,
                          follows ? pace->last_due + 1e-9 * (double)step : clock_seconds()};
    for (double left = 0; (left = pace->last_due - clock_seconds()) > 0;) {
        usleep((useconds_t)fmin(1e6 * left, 1e3 * CHANNEL_WAIT_MS));
        if (replay_check_stop(replay, error) < 0)
            return -1;
    }
    return 0;
}

static int send_timeslice(struct replay *replay, struct pace *pace, struct error *error)
{
    zmq_msg_t message;
    if (replay_take(replay, &message, replay->message.size, error) < 0)
        return -1;
    int status = replay->options->real_time ? keep_pace(pace, replay, error) : 0;
    if (status == 0)
        status = meet_subscribers(replay, 0, error);
    while (status == 0 && zmq_msg_send(&message, replay->channel.socket, 0) < 0)
        status = channel_must_retry() ? replay_check_stop(replay, error)
                                      : channel_fail(&replay->channel, error);
    zmq_msg_close(&message);
    return status;
}

static int publish(struct replay *replay, struct error *error)
{
    const struct serve_options *options = replay->options;
    if (channel_open(&replay->channel, ZMQ_XPUB, options->address, QUEUED_MESSAGES, error) < 0)
        return -1;
    channel_set(&replay->channel, ZMQ_XPUB_VERBOSE, 1);
    channel_set(&replay->channel, ZMQ_XPUB_NODROP, !options->real_time);
    /* The last messages are sent whole, those before a damaged place too. */
    channel_set(&replay->channel, ZMQ_LINGER, -1);
    if (replay_start(replay, error) < 0)
        return -1;
    /* A wrong file should not first wait for a subscriber. */
    int found = replay_next(replay, error);
    if (found < 0 || meet_subscribers(replay, options->knows_peers ? options->peers : 1, error) < 0)
        return -1;
    for (struct pace pace = {0}; found > 0; found = replay_next(replay, error))
        if (send_timeslice(replay, &pace, error) < 0)
            return -1;
    return found;
}

int serve_publish(const struct serve_options *options, struct serve_report *report,
                  struct error *error)
{
    *report = (struct serve_report){0};
    struct replay replay = {.options = options, .report = report};
    int status = publish(&replay, error);
    if (replay.channel.socket && *options->source->stop)
        channel_set(&replay.channel, ZMQ_LINGER, 0);
    replay_close(&replay);
    return status < 0 ? -1 : replay_check_stop(&replay, error);
}
