#include "jobs/cbmbatch/record/marks.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const char *const mark_endings[MARK_COUNT] = {[MARK_CORRUPT] = ".corrupt",
                                                     [MARK_OUTDATED] = ".outdated",
                                                     [MARK_COMPARED] = ".compared",
                                                     [MARK_REREAD] = ".reread",
                                                     [MARK_TIMESLICES] = ".timeslices"};

static struct path exclusion_of(const char *directory, int64_t position)
{
    return record_path(directory, "attempts/%" PRId64 EXCLUSION_ENDING, position);
}

bool exclusion_exists(const char *directory, int64_t position)
{
    return access(exclusion_of(directory, position).text, F_OK) == 0;
}

int exclusion_set(const char *directory, int64_t position, bool excluded, struct error *error)
{
    return file_set_present(exclusion_of(directory, position).text, excluded, error);
}

enum mark mark_parse_ending(const char *ending)
{
    enum mark mark = 0;
    while (mark < MARK_COUNT && strcmp(ending, mark_endings[mark]) != 0)
        mark++;
    return mark;
}

struct path mark_path(const char *directory, const struct attempt *attempt, enum mark mark)
{
    return record_path(directory, "attempts/%" PRId64 ".%" PRId64 "%s", attempt->position,
                       attempt->number, mark_endings[mark]);
}

struct marks marks_read(const char *directory, const struct attempt *attempt)
{
    struct marks marks;
    for (enum mark mark = 0; mark < MARK_COUNT; mark++)
        marks.has[mark] = access(mark_path(directory, attempt, mark).text, F_OK) == 0;
    return marks;
}

int64_t mark_time_ns(const char *directory, const struct attempt *attempt, enum mark mark)
{
    struct stat file;
    return stat(mark_path(directory, attempt, mark).text, &file) == 0 ? file_modified_ns(&file) : 0;
}

int mark_set(const char *directory, const struct attempt *attempt, enum mark mark, bool wanted,
             struct error *error)
{
    return file_set_present(mark_path(directory, attempt, mark).text, wanted, error);
}
