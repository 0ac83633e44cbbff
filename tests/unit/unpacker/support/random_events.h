/* Random digis of several detectors, on which the finders of events are compared. */
#ifndef CBM_TESTS_UNIT_UNPACKER_RANDOM_EVENTS_H
#define CBM_TESTS_UNIT_UNPACKER_RANDOM_EVENTS_H

#include "unpacker/core/random.h"
#include "unpacker/stages/events/whole_timeslice.h"

/* Starts as {0}, and then gets the config of its settings. */
struct event_trial {
    struct event_settings settings;
    struct content content;
    struct table whole[MAX_TABLES];
    struct table expected; /* the reference's events */
    uint64_t triggers;
};

/* That of the TOF addresses of a trial. */
int32_t event_trial_station(uint32_t address);

/* Gives most detectors up to that many digis, and runs the reference on them. */
void event_trial_start(struct event_trial *trial, struct random *random, uint32_t most_digis);
/* Whether the search in that many pieces gives the same. */
bool event_trial_agrees(const struct event_trial *trial, size_t piece_count);
void event_trial_free(struct event_trial *trial);

#endif
