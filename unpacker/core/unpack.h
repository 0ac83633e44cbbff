/* The core of the unpacker: archives in, time-sorted digis out. */
#ifndef CBM_UNPACKER_CORE_UNPACK_H
#define CBM_UNPACKER_CORE_UNPACK_H

#include "common/compute/execution.h"
#include "common/compute/gpu.h"
#include "common/timeslice_set.h"
#include "unpacker/core/loss.h"
#include "unpacker/core/sink.h"
#include "unpacker/detectors/sts/rules/calibration.h"
#include "unpacker/detectors/sts/rules/counters.h"
#include "unpacker/stages/events/trigger.h"

#include <stdatomic.h>

enum rules {
    RULES_PLAIN,
    RULES_PRODUCTION,
    RULES_CBMRECO,
    RULES_KINDS
};
enum stage {
    STAGE_READ,
    STAGE_DECODE,
    STAGE_SORT,
    STAGE_TRIGGER,
    STAGE_WRITE,
    STAGE_KINDS
};

/* Indexed by the enumerations above; each ends with NULL. */
extern const char *const rules_names[], *const stage_names[];

enum {
    MAX_DEVICES = 16,
};

struct unpack_progress {
    double fraction; /* of the work; 0 while that is unknown */
    uint64_t sts_bytes;
    const struct counters *total; /* of the timeslices that have ended */
    uint64_t archive_bytes;       /* likewise */
};

struct unpack_report;

/* Cuts a run into sections, such as the files of --rotate. */
struct sections {
    uint64_t timeslices; /* in each */
    /* After each full section, when the sink has all of it and none of the next. The report
     * counts from the start of the run. */
    int (*end)(struct sections *, const struct unpack_report *, struct error *);
};

/* Zero is a good value for all but `inputs` and `cabling`. */
struct unpack_settings {
    /* What the digis will be. */
    const char *const *inputs; /* read in turn; "-" is standard input */
    size_t input_count;
    struct feed *feed; /* if set, `inputs` only name it */
    const struct cabling *cabling;
    enum rules rules;
    bool verbatim; /* CbmRoot's result, with the faults that the default leaves out */
    const struct calibration *calibration; /* needed by all rules but the plain ones */
    struct json_t *parameters; /* texts and numbers that tell an output where these came from */
    bool allow_truncated;
    bool has_max_loss;
    double max_loss; /* in percent */
    uint64_t skip;   /* timeslices, counted through all inputs */
    bool has_limit;
    uint64_t limit;
    struct trigger trigger;
    bool events_only; /* hand on only the digis that lie in events */

    /* How they are made. No choice here changes them. */
    enum backend_kind backend;
    enum simd_level simd;
    int threads;              /* 0: OpenMP's default */
    int devices[MAX_DEVICES]; /* CUDA's numbers, which may repeat */
    int device_count;         /* 0: all that are visible */

    struct sections *sections;
    /* A signal handler may set `*stop`, which ends the run with ERROR_INTERRUPTED. */
    const atomic_bool *stop;
    /* Called from any thread, but one at a time. */
    void (*on_progress)(void *context, const struct unpack_progress *progress);
    void (*on_warning)(void *context, const char *message);
    void *context;
};

/* Whether the overlap microslices are left out and the pulser's hits form a stream of their own.
 * CbmRoot does that only under the production rules. */
static inline bool separates_overlap_and_pulser(const struct unpack_settings *settings)
{
    return !settings->verbatim || settings->rules == RULES_PRODUCTION;
}

struct device_report {
    struct gpu gpu;
    uint64_t timeslices;
};

struct unpack_report {
    struct counters total;  /* of the timeslices that were unpacked to their end */
    struct counters *links; /* likewise, by link of the cabling */
    enum backend_kind backend;
    enum simd_level simd;
    int threads;
    struct device_report devices[MAX_DEVICES];
    int device_count;
    double startup_seconds;      /* of the devices */
    double seconds[STAGE_KINDS]; /* summed over the threads and devices */
    uint64_t archive_bytes;      /* passed in the inputs, whether read or skipped */
    bool truncated;
    struct losses losses;
    struct timeslice_set timeslices; /* those that `total` counts */
};

/* Without a sink it only counts. Returns 0, or -1 with `error` set. Fills `report` either way; the
 * caller frees it. */
int unpack_run(const struct unpack_settings *settings, struct sink *sink,
               struct unpack_report *report, struct error *error);
void unpack_report_free(struct unpack_report *report);

/* Fails with ERROR_DATA_LOST if the run has lost more than its settings allow. unpack_run checks
 * that, except for a live stream: what it gave cannot be had again, so it is stored first. */
int unpack_check_loss(const struct unpack_settings *settings, const struct unpack_report *report,
                      struct error *error);

#endif
