/* One archive's attempts, and the state that follows from them. */
#ifndef CBM_JOBS_CBMBATCH_RECORD_ARCHIVE_H
#define CBM_JOBS_CBMBATCH_RECORD_ARCHIVE_H

#include "db/index.h"
#include "jobs/cbmbatch/record/outputs.h"

struct tracked_attempt {
    struct attempt attempt;
    enum stage on_disk; /* the latest stage that the record has */
    bool changed;       /* differs from its row */
    struct marks marks;
};

struct archive {
    struct tracked_attempt *attempts; /* by number */
    size_t attempt_count;
    bool has_withdrawn; /* the database still has queued attempts beyond these */
    bool excluded;
    struct findings found; /* of its last done attempt */

    bool has_row; /* with its present path */
    struct standing row;
};

/* An attempt whose end could not be recorded has no successor. */
bool archive_is_closed(const struct archive *archive);
/* NULL if it has had none. */
const struct attempt *archive_latest(const struct archive *archive);
/* The last attempt that made an output, with or without a flaw; or NULL. */
const struct attempt *archive_last_done(const struct archive *archive);
/* The attempt whose output counts. NULL unless the archive is done. */
const struct attempt *archive_result(const struct archive *archive);
/* Whether it is done although its latest attempt, a forced one, is not. */
bool archive_keeps_result(const struct archive *archive);
enum state archive_state(const struct archive *archive);
/* Why it is not done, or NULL. */
const char *archive_cause(const struct archive *archive);
/* The same, but also why an attempt has failed that leaves it done. */
const char *archive_latest_cause(const struct archive *archive);

static inline bool state_is_active(enum state state)
{
    return state == STATE_QUEUED || state == STATE_RUNNING;
}

static inline bool state_is_settled(enum state state)
{
    return state == STATE_DONE || state == STATE_EXCLUDED;
}

#endif
