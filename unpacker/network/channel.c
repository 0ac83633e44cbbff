#include "unpacker/network/channel.h"

#include "common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A peer whose machine has not answered for about this long is gone. */
enum {
    SILENT_SECONDS = 60,
    KEEPALIVE_PROBES = 3,
};

/* ZeroMQ aborts if it cannot start its two threads. */
enum {
    ZEROMQ_BYTES = 48 << 20
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool is_stream_address(const char *word)
{
    return starts_with(word, "tcp://") || starts_with(word, "ipc://");
}

/* ZeroMQ would take the port 70000 for 4464. */
static bool is_well_formed(const char *address)
{
    if (!is_stream_address(address))
        return false;
    const char *place = address + strlen("tcp://"), *colon = strrchr(place, ':');
    if (starts_with(address, "ipc://"))
        return *place;
    if (!colon || colon == place)
        return false;
    const char *port = colon + 1;
    return strcmp(port, "*") == 0 ||
           (*port && !port[strspn(port, "0123456789")] && strtoul(port, NULL, 10) <= UINT16_MAX);
}

void channel_set(const struct channel *channel, int option, int value)
{
    zmq_setsockopt(channel->socket, option, &value, sizeof value);
}

int channel_open(struct channel *channel, int type, const char *address, int queued,
                 struct error *error)
{
    *channel = (struct channel){.address = address};
    if (!is_well_formed(address))
        return error_set(error, ERROR_USAGE, "%s: an address is tcp://HOST:PORT or ipc://PATH",
                         address);
    if (memory_check_room(ZEROMQ_BYTES, error) < 0)
        return -1;
    if (!(channel->context = zmq_ctx_new()) ||
        !(channel->socket = zmq_socket(channel->context, type)))
        return channel_fail(channel, error);
    const int options[][2] = {
        {ZMQ_LINGER, 0},
        {ZMQ_SNDHWM, queued},
        {ZMQ_RCVHWM, queued},
        {ZMQ_SNDTIMEO, CHANNEL_WAIT_MS},
        {ZMQ_RCVTIMEO, CHANNEL_WAIT_MS},
        {ZMQ_IPV6, strchr(address, '[') != NULL},
        {ZMQ_TCP_KEEPALIVE, 1},
        {ZMQ_TCP_KEEPALIVE_IDLE, SILENT_SECONDS / 2},
        {ZMQ_TCP_KEEPALIVE_INTVL, SILENT_SECONDS / 2 / KEEPALIVE_PROBES},
        {ZMQ_TCP_KEEPALIVE_CNT, KEEPALIVE_PROBES},
        /* A reader that stalls trips this too, and a publisher is to wait for one. */
        {ZMQ_TCP_MAXRT, type == ZMQ_XPUB ? 0 : 1000 * SILENT_SECONDS},
    };
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        channel_set(channel, options[i][0], options[i][1]);
    return 0;
}

int channel_connect(const struct channel *channel, struct error *error)
{
    if (zmq_connect(channel->socket, channel->address) == 0)
        return 0;
    error_set(error, ERROR_USAGE, "%s: cannot connect: %s", channel->address, zmq_strerror(errno));
    return error_remedy(error, "name the host and the port of the other side, as in "
                               "tcp://node8:5556");
}

bool channel_is_local(const struct channel *channel)
{
    return starts_with(channel->address, "ipc://");
}

bool channel_has_socket_file(const struct channel *channel)
{
    return channel_is_local(channel) && !starts_with(channel->address, "ipc://@");
}

static bool has_listener(const char *path)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path, sizeof place.sun_path, "%s", path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return false;
    bool answers = connect(probe, (const struct sockaddr *)&place, sizeof place) == 0;
    close(probe);
    return answers;
}

/* ZeroMQ deletes whatever has that name. */
static int check_socket_path(const struct channel *channel, struct error *error)
{
    const char *path = channel->address + strlen("ipc://");
    struct stat status;
    if (lstat(path, &status) != 0 || (S_ISSOCK(status.st_mode) && !has_listener(path)))
        return 0;
    error_set(error, S_ISSOCK(status.st_mode) ? ERROR_UNAVAILABLE : ERROR_USAGE,
              "%s: cannot listen: %s", channel->address,
              S_ISSOCK(status.st_mode) ? "another program does" : "that would replace a file");
    return error_remedy(error, "choose another path");
}

int channel_listen(const struct channel *channel, char taken[256], struct error *error)
{
    size_t size = 256;
    if (channel_is_local(channel) && check_socket_path(channel, error) < 0)
        return -1;
    /* Changing its mode afterwards would leave a moment in which anyone could connect. */
    mode_t usual = umask(S_IRWXG | S_IRWXO);
    bool is_bound = zmq_bind(channel->socket, channel->address) == 0;
    umask(usual);
    if (is_bound && zmq_getsockopt(channel->socket, ZMQ_LAST_ENDPOINT, taken, &size) == 0)
        return 0;
    bool is_unknown = errno == ENODEV || errno == EADDRNOTAVAIL || errno == EINVAL;
    error_set(error, is_unknown ? ERROR_USAGE : ERROR_UNAVAILABLE, "%s: cannot listen: %s",
              channel->address, zmq_strerror(errno));
    if (channel_is_local(channel))
        return -1;
    if (is_unknown)
        return error_remedy(error, "give an IP address or an interface of this machine, not a host "
                                   "name: tcp://127.0.0.1:5556, tcp://ib0:5556");
    return error_remedy(error, "choose another port; * takes a free one");
}

bool channel_must_retry(void)
{
    return errno == EAGAIN || errno == EINTR;
}

int channel_fail(const struct channel *channel, struct error *error)
{
    return error_set(error, errno == ENOMEM ? ERROR_MEMORY : ERROR_UNAVAILABLE, "%s: %s",
                     channel->address, zmq_strerror(errno));
}

bool channel_drop_rest(const struct channel *channel, const zmq_msg_t *part)
{
    zmq_msg_t next;
    zmq_msg_init(&next);
    /* The parts of a message arrive together, so this never waits. */
    for (bool more = zmq_msg_more(part); more;)
        more = zmq_msg_recv(&next, channel->socket, 0) < 0 ? errno == EINTR : zmq_msg_more(&next);
    zmq_msg_close(&next);
    return zmq_msg_more(part);
}

void channel_close(struct channel *channel)
{
    if (channel->socket)
        zmq_close(channel->socket);
    if (channel->context)
        zmq_ctx_term(channel->context);
    *channel = (struct channel){0};
}
