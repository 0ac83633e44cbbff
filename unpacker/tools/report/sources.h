/* Sums the inputs of a report: histogram files, and digi files of any format. */
#ifndef CBM_UNPACKER_TOOLS_REPORT_SOURCES_H
#define CBM_UNPACKER_TOOLS_REPORT_SOURCES_H

#include "unpacker/detectors/sts/report/histogram_file.h"

#include <stdatomic.h>

/* What the user says of the digi files that do not say it themselves. */
struct source_hints {
    const struct cabling *cabling; /* may be NULL */
    bool has_rules;
    enum rules rules;
    const atomic_bool *stop; /* may be NULL */
};

/* Gives the histograms of any such file, for histograms_add. */
int source_read(const char *path, const struct source_hints *hints, struct packer *packed,
                struct error *error);

#endif
