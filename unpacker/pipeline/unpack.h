/* A run of the unpacker: archives in, the tables of the chosen detectors and stages out. */
#ifndef CBM_UNPACKER_PIPELINE_UNPACK_H
#define CBM_UNPACKER_PIPELINE_UNPACK_H

#include "common/timeslice_set.h"
#include "unpacker/core/loss.h"
#include "unpacker/core/sink.h"
#include "unpacker/core/tally.h"
#include "unpacker/core/usage.h"
#include "unpacker/source/inputs.h"

/* Of the timeslices that were unpacked to their end. */
struct unpack_report {
    struct tallies tallies;    /* one for each instance of the settings */
    struct counters detectors; /* the common counters, summed over the detectors */
    struct losses losses;
    struct timeslice_set timeslices;
    uint64_t passed_over[UINT8_MAX + 1]; /* the bytes of each system that was not chosen */
    uint64_t archive_bytes;              /* passed in the inputs, whether read or skipped */
    bool truncated;
    struct usage usage;
};

struct unpack_progress {
    double fraction; /* of the work; 0 while that is unknown */
    uint64_t bytes;  /* of the chosen detectors */
    const struct unpack_report *report;
};

/* Cuts a run into sections, such as the files of --rotate. */
struct sections {
    uint64_t timeslices; /* in each */
    /* After each full section, when the sink has all of it and none of the next. The report
     * counts from the start of the run. */
    int (*end)(struct sections *, const struct unpack_report *, struct error *);
};

/* settings.h makes them from options. Zero is a good value for all but the inputs, the instances
 * and their content. */
struct unpack_settings {
    /* What the tables will be. */
    struct input_settings source;
    struct instance instances[MAX_PRODUCERS]; /* at least one detector, and then the stages */
    size_t instance_count;
    struct content content;
    bool has_max_loss;
    double max_loss; /* in percent */

    /* How they are made. No choice here changes them. */
    struct execution execution;
    struct device_choice devices;
    bool keeps_few_rows; /* so that the sink costs little */

    struct sections *sections;
    /* Called from any thread, but one at a time, with the source's context. */
    void (*on_progress)(void *context, const struct unpack_progress *progress);
};

/* Without a sink it only counts. Returns 0, or -1 with `error` set. Fills `report` either way; the
 * caller frees it. */
int unpack_run(const struct unpack_settings *settings, struct sink *sink,
               struct unpack_report *report, struct error *error);
void unpack_report_free(struct unpack_report *report);

/* Sets the counters under their names. Those without a prefix are always there, if as 0. */
void unpack_report_to_json(const struct unpack_report *report, struct json_t *object);

/* Fails with ERROR_DATA_LOST if the run has lost more than its settings allow. unpack_run checks
 * that, except for a live stream: what it gave cannot be had again, so it is stored first. */
int unpack_check_loss(const struct unpack_settings *settings, const struct unpack_report *report,
                      struct error *error);

#endif
