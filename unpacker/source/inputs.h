/* The timeslices of all inputs as one series, with --skip, --limit and --allow-truncated applied
 * and the STS components of the cabling chosen. */
#ifndef CBM_UNPACKER_INPUTS_H
#define CBM_UNPACKER_INPUTS_H

#include "unpacker/core/unpack.h"
#include "unpacker/source/feed.h"

struct inputs {
    const struct unpack_settings *settings;
    struct chooser chooser; /* the caller may replace it */
    size_t opened;          /* archives so far */
    bool is_open;
    struct archive archive;
    uint64_t timeslices;   /* so far, skipped ones included */
    uint64_t total_bytes;  /* as inputs_total_bytes gives them */
    uint64_t closed_bytes; /* passed in the archives before the open one */
    bool truncated;
    char warning[sizeof((struct error *)0)->message + 64];

    bool has_usable_component;
    struct error first_skip; /* why the first STS component was skipped, if one was */
};

/* Checks that all inputs exist. */
int inputs_open(struct inputs *inputs, const struct unpack_settings *settings, struct error *error);
void inputs_close(struct inputs *inputs);

/* Returns 1 with a located timeslice, or 0 at the end, or 2 if there is none yet, or -1. */
int inputs_next(struct inputs *inputs, struct timeslice *slice, struct error *error);
/* Hands a warning that this has left to the settings' callback. */
void inputs_tell_warning(struct inputs *inputs);

/* Adds what no backend gets to see of `slice` to the counters and the losses. */
void count_skipped(const struct timeslice *slice, struct unpack_report *report);

/* As unpack_check_loss, but a live stream passes. */
int inputs_check_loss(const struct unpack_settings *settings, const struct unpack_report *report,
                      struct error *error);

uint64_t inputs_passed_bytes(const struct inputs *inputs);
/* How much of the work has been handed out; 0 if that is unknown. */
double inputs_fraction(const struct inputs *inputs);

/* The size of all inputs; UINT64_MAX if one is no file. */
uint64_t inputs_total_bytes(const struct unpack_settings *settings);

/* Guesses the STS data of the run from the structure of its first timeslice, whose size it gives
 * too. Returns 0 where only reading would tell, as for pipes and zstd. */
double inputs_estimate_sts_bytes(const struct unpack_settings *settings, uint64_t *timeslice_bytes);

#endif
