/* The options of `unpack` that concern streams. */
#ifndef CBM_UNPACKER_STREAM_REQUEST_H
#define CBM_UNPACKER_STREAM_REQUEST_H

#include "common/arguments.h"
#include "unpacker/network/feeds.h"
#include "unpacker/pipeline/settings.h"

extern const struct option_spec stream_options[];

struct stream_request {
    const char *address; /* NULL if the inputs are archives */
    const char *output;  /* NULL without one */
    bool pulls;
    double idle_seconds;
    uint64_t rotate;
};

int stream_request_parse(struct stream_request *request, const struct arguments *arguments,
                         struct error *error);
/* Whether the stream goes with these settings. */
int stream_request_check(const struct stream_request *request, const struct loaded_settings *loaded,
                         struct error *error);

/* Connects, and sets the feed of `settings`, if there is an address, and its `stop`. */
int stream_request_open(const struct stream_request *request, struct unpack_settings *settings,
                        struct error *error);

/* ZeroMQ allocates every message anew. With this the process keeps that memory, which saves a page
 * fault for each 4 KB. */
void keep_message_memory(void);

#endif
