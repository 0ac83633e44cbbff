/* Files in attempts/ that say something by being there. */
#ifndef CBM_JOBS_CBMBATCH_RECORD_MARKS_H
#define CBM_JOBS_CBMBATCH_RECORD_MARKS_H

#include "db/attempt.h"
#include "jobs/cbmbatch/record/folder.h"

/* An excluded archive has the file POSITION.excluded. */
#define EXCLUSION_ENDING ".excluded"
bool exclusion_exists(const char *directory, int64_t position);
int exclusion_set(const char *directory, int64_t position, bool excluded, struct error *error);

/* What has been found out about a done attempt, and cannot be seen again at a glance. */
enum mark {
    MARK_CORRUPT,    /* POSITION.NUMBER.corrupt: an output has failed a verification */
    MARK_OUTDATED,   /* POSITION.NUMBER.outdated: the input had changed when it was last seen */
    MARK_COMPARED,   /* POSITION.NUMBER.compared: outputs with other times had the same contents */
    MARK_REREAD,     /* POSITION.NUMBER.reread: so had an input with another change time */
    MARK_TIMESLICES, /* POSITION.NUMBER.timeslices: holds the indices that an old result lacks */
    MARK_COUNT
};
/* Takes ".corrupt" and the like; gives MARK_COUNT for anything else. */
enum mark mark_parse_ending(const char *ending);

struct marks {
    bool has[MARK_COUNT];
};

struct path mark_path(const char *directory, const struct attempt *attempt, enum mark mark);
struct marks marks_read(const char *directory, const struct attempt *attempt);
/* When it was set, by the file system's clock; 0 if it is not. */
int64_t mark_time_ns(const char *directory, const struct attempt *attempt, enum mark mark);
int mark_set(const char *directory, const struct attempt *attempt, enum mark mark, bool wanted,
             struct error *error);

#endif
