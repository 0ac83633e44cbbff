/* The counters of a whole run or file, by detector and stage. */
#ifndef CBM_UNPACKER_CORE_TALLY_H
#define CBM_UNPACKER_CORE_TALLY_H

#include "unpacker/core/producer.h"

struct tally {
    const struct producer *producer;
    struct counters total;
    size_t link_count; /* 0 for a stage */
    uint16_t *equipment;
    struct counters *links;
};

/* Starts as {0}. */
struct tallies {
    uint64_t timeslices;
    struct tally of[MAX_PRODUCERS];
    size_t count;
};

/* Adds one with all counters at 0. Returns NULL if memory is short. */
struct tally *tallies_add(struct tallies *tallies, const struct producer *producer,
                          const uint16_t *equipment, size_t link_count, struct error *error);

/* NULL if that producer has none. */
const struct tally *tallies_find(const struct tallies *tallies, const struct producer *producer);

/* The name of a counter in summaries and files: with the prefix of its producer. */
struct counter_name {
    char text[64];
};
struct counter_name counter_name(const struct producer *producer, size_t counter);

/* Sets `timeslices`, and each total under its name. */
void tallies_to_json(const struct tallies *tallies, struct json_t *object);

void tallies_free(struct tallies *tallies);

#endif
