/* The result file of an attempt. */
#include "jobs/cbmbatch/record/attempt_file.h"
#include "tests/fuzz/harness.h"

#include <unistd.h>

/* Whatever was read must go into a file again, as a verdict does. */
void fuzz(struct sample sample)
{
    sample_save(sample, RECORD_FOLDER "/attempts/0.1.result");
    struct error error;
    struct attempt attempt = attempt_new(0, 1);
    if (succeeded(attempt_read(".", &attempt, STAGE_RESULT, &error), &error)) {
        demand(attempt.state > STATE_RUNNING, "a result ends its attempt");
        attempt.stage = STAGE_VERDICT;
        unlink(RECORD_FOLDER "/attempts/0.1.verdict");
        demand(succeeded(attempt_write(".", &attempt, &error), &error),
               "a result can be written again");
    }
    attempt_free(&attempt);
}
