/* The histograms that a task keeps for the dataset's report. Each attempt has a name of its own
 * for them, so a task that was only thought dead cannot replace those of its successor. */
#ifndef CBM_JOBS_CBMBATCH_RECORD_HISTOGRAMS_H
#define CBM_JOBS_CBMBATCH_RECORD_HISTOGRAMS_H

#include "jobs/cbmbatch/record/attempt_file.h"

/* Where the workload writes them, and where they are kept. */
struct path histograms_draft(const char *directory, const struct attempt *attempt);
struct path histograms_path(const char *directory, const struct attempt *attempt);

/* Moves them there. The output is good without them, so a failure shows only in the report. */
void histograms_keep(const char *directory, const struct attempt *attempt);
/* Only once the attempt is done, since an earlier one counts until then. */
void histograms_drop_earlier(const char *directory, const struct attempt *attempt);

#endif
