/* Which timeslices the inputs of a report lack or repeat, run by run. */
#ifndef CBM_UNPACKER_TOOLS_REPORT_RUNS_H
#define CBM_UNPACKER_TOOLS_REPORT_RUNS_H

#include "unpacker/detectors/sts/report/histograms.h"

/* Adds `runs` and the sums to the numbers, and a note for each run with missing timeslices. It
 * reorders the timeslices of the histograms. */
int report_add_runs(json_t *numbers, struct histograms *histograms, struct error *error);

#endif
