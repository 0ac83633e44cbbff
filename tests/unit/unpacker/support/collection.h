/* All that a run gives, kept in memory for comparison. */
#ifndef CBM_TESTS_UNIT_UNPACKER_COLLECTION_H
#define CBM_TESTS_UNIT_UNPACKER_COLLECTION_H

#include "tests/unit/unpacker/support/sts_run.h"

struct collected_digi {
    uint32_t time;
    uint16_t module, channel, adc;
    uint16_t timeslice; /* its position */
};

struct collected_timeslice {
    uint64_t index, start, events_so_far;
};

struct rows {
    struct buffer storage;
    size_t count;
};

/* Starts as {0}. */
struct collection {
    struct sink sink;
    const struct content *content; /* while it collects */
    struct rows digis, pulser, events, timeslices;
    struct unpack_report report;
    int status;
    struct error error;
};

void collect_run(struct collection *collection, const struct sts_run *settings);
/* Fills the rows only. Fails the test if the file is not whole. */
void collect_file(struct collection *collection, const char *path);
void collection_free(struct collection *collection);

/* `what` starts the message of a failure. */
void assert_same_rows(const struct collection *found, const struct collection *expected,
                      const char *what);
void assert_same_run(const struct collection *found, const struct collection *expected,
                     const char *what);

#endif
