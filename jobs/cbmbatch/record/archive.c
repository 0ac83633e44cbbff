#include "jobs/cbmbatch/record/archive.h"

bool archive_is_closed(const struct archive *archive)
{
    const struct attempt *latest = archive_latest(archive);
    return !latest || latest->stage >= STAGE_RESULT;
}

const struct attempt *archive_latest(const struct archive *archive)
{
    return archive->attempt_count ? &archive->attempts[archive->attempt_count - 1].attempt : NULL;
}

const struct attempt *archive_last_done(const struct archive *archive)
{
    for (size_t k = archive->attempt_count; k-- > 0;)
        if (archive->attempts[k].attempt.state == STATE_DONE)
            return &archive->attempts[k].attempt;
    return NULL;
}

const struct attempt *archive_result(const struct archive *archive)
{
    const struct attempt *latest = archive_latest(archive);
    if (archive->excluded || archive->found.flaw || !latest || state_is_active(latest->state))
        return NULL;
    return archive_last_done(archive);
}

bool archive_keeps_result(const struct archive *archive)
{
    const struct attempt *result = archive_result(archive);
    return result && result != archive_latest(archive);
}

/* The same rule as the view archive_status in db/schema.c. */
enum state archive_state(const struct archive *archive)
{
    const struct attempt *latest = archive_latest(archive);
    if (archive->excluded)
        return STATE_EXCLUDED;
    if (!latest)
        return STATE_PENDING;
    if (archive_result(archive))
        return STATE_DONE;
    return latest->state == STATE_DONE ? STATE_FAILED : latest->state;
}

const char *archive_latest_cause(const struct archive *archive)
{
    const struct attempt *latest = archive_latest(archive);
    if (latest && latest->state == STATE_DONE)
        return archive->found.flaw;
    return latest && latest->cause[0] ? latest->cause : NULL;
}

const char *archive_cause(const struct archive *archive)
{
    return archive_result(archive) ? NULL : archive_latest_cause(archive);
}
