#include "unpacker/cli/stream_request.h"

#include "common/interruption.h"
#include "unpacker/network/channel.h"

#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

static const double SECONDS_FOR_SAMPLER = 60, LONGEST_IDLE_SECONDS = 1e7;

const struct option_spec stream_options[] = {
    {"idle", "SECONDS", "end after that long without a message; with --pull, without a sampler", 0},
    {"rotate", "N", "start a new output every N timeslices: OUT_0000.h5, or as %n says", 0},
    {"pull", "ADDRESS", "work for 'cbmunpack serve --share', in place of inputs", 0},
    {0},
};

static int parse_idle(struct stream_request *request, const char *text, struct error *error)
{
    char *end = NULL;
    request->idle_seconds = strtod(text, &end);
    if (*end || !(request->idle_seconds > 0 && request->idle_seconds <= LONGEST_IDLE_SECONDS))
        return error_set(error, ERROR_USAGE,
                         "--idle needs a number of seconds above 0, such as 30 or 0.5, not '%s'",
                         text);
    if (!request->address)
        return error_set(error, ERROR_USAGE, "--idle needs a stream: tcp://HOST:PORT or --pull");
    return 0;
}

int stream_request_parse(struct stream_request *request, const struct arguments *arguments,
                         struct error *error)
{
    *request = (struct stream_request){.address = arguments_value(arguments, "pull"),
                                       .output = arguments_value(arguments, "output")};
    request->pulls = request->address != NULL;
    if (request->pulls && arguments->word_count > 0)
        return error_set(error, ERROR_USAGE, "%s: --pull takes its input from the sampler alone",
                         arguments->words[0]);
    for (size_t i = 0; i < arguments->word_count; i++)
        if (is_stream_address(arguments->words[i]))
            request->address = arguments->words[i];
    if (request->address && arguments->word_count > 1)
        return error_set(error, ERROR_USAGE, "%s: a stream must be the only input",
                         request->address);
    request->idle_seconds = request->pulls ? SECONDS_FOR_SAMPLER : 0;
    const char *idle = arguments_value(arguments, "idle");
    if ((idle && parse_idle(request, idle, error) < 0) ||
        arguments_number(arguments, "rotate", 1, INT64_MAX, &request->rotate, error) < 0)
        return -1;
    if (request->rotate > 0 && !request->output)
        return error_set(error, ERROR_USAGE, "--rotate needs an output");
    return 0;
}

int stream_request_check(const struct stream_request *request, const struct loaded_settings *loaded,
                         struct error *error)
{
    if (!request->pulls)
        return 0;
    const char *serial = loaded->loader.serial_option;
    if (serial) {
        error_set(error, ERROR_USAGE, "--pull cannot go with --%s, whose state crosses timeslices",
                  serial);
        return error_remedy(error, "give --%s off, or unpack the archive in one process", serial);
    }
    if (loaded->settings.source.skip > 0 || loaded->settings.source.allow_truncated)
        return error_set(error, ERROR_USAGE,
                         "give --skip and --allow-truncated to the sampler, not to a worker");
    return 0;
}

int stream_request_open(const struct stream_request *request, struct unpack_settings *settings,
                        struct error *error)
{
    bool subscribes = request->address && !request->pulls;
    /* A script's background job starts with it ignored, and it is the way to end a stream. */
    if (subscribes)
        signal(SIGINT, SIG_DFL);
    struct feed_options options = {.address = request->address,
                                   .idle_seconds = request->idle_seconds,
                                   .stop = interruption_watch(),
                                   .output = request->output};
    for (size_t i = 0; i < settings->instance_count; i++)
        if (settings->instances[i].producer->detector)
            system_set_add(&options.systems, settings->instances[i].producer->detector->system);
    settings->source.stop = subscribes ? NULL : options.stop;
    if (!request->address)
        return 0;
    keep_message_memory();
    settings->source.feed = (subscribes ? subscriber_open : puller_open)(&options, error);
    return settings->source.feed ? 0 : -1;
}

void keep_message_memory(void)
{
    /* Only the main arena can hold large blocks. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}
