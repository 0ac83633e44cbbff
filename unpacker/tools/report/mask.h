/* Writes noisy channels as a mask for `unpack --mask`. */
#ifndef CBM_UNPACKER_TOOLS_REPORT_MASK_H
#define CBM_UNPACKER_TOOLS_REPORT_MASK_H

#include "unpacker/tools/report/findings.h"

struct written_mask {
    enum rules rules;        /* that read its format */
    size_t noisy, inherited; /* channels; the latter were masked in the data */
};

/* A name that ends in .par, .yaml or .yml decides the format, and else the data's rules do. */
int mask_save(const char *path, const struct histograms *histograms,
              const struct module_findings *findings, struct written_mask *written,
              struct error *error);

#endif
