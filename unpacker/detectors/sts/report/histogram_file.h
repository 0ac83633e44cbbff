/* The stored form of histograms. All sums are made from this
 * form, so that an input is either added whole or not at all. */
#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_HISTOGRAM_FILE_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_HISTOGRAM_FILE_H

#include "unpacker/detectors/sts/report/histograms.h"
#include "unpacker/detectors/sts/report/packing.h"

/* Only a regular file is looked into. */
bool is_histogram_file(const char *path);

/* Both replace what `packed` holds. Reading checks version and checksum. */
int histograms_pack(const struct histograms *histograms, struct packer *packed,
                    struct error *error);
int histogram_file_read(const char *path, struct packer *packed, struct error *error);

/* After a failure `sum` is of no use. The error leaves out the file's name. */
int histograms_add(struct histograms *sum, const struct packer *packed, struct error *error);

#endif
