/* All that a report shows, as JSON: the output of --json, and the data of the page. */
#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_NUMBERS_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_NUMBERS_H

#include "unpacker/detectors/sts/report/findings.h"

/* All but the modules. Sorts the timeslices. NULL if memory is short. */
json_t *report_numbers(struct histograms *histograms, const struct module_findings *findings);

/* That object with the modules, for the caller to free. NULL if memory is short. */
char *report_numbers_text(const json_t *numbers, const struct histograms *histograms,
                          const struct module_findings *findings);

#endif
