/* Counts digis by channel and ADC while unpacking. Counting all of them would slow that by half, so
 * in a long run only a sample is counted, with a weight. It is chosen by the digis' numbers, and
 * thus the same on every backend. */
#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_SAMPLE_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_SAMPLE_H

#include "unpacker/detectors/sts/report/histograms.h"

struct sample;

/* Adds the cabling's modules to `histograms`, which must get no others. Returns NULL on failure. */
struct sample *sample_create(struct histograms *histograms, const struct cabling *cabling,
                             struct error *error);
void sample_destroy(struct sample *sample); /* takes NULL */

/* Batches come in order. */
void sample_take(struct sample *sample, const struct table *digis);
/* Completes the histograms. */
void sample_finish(struct sample *sample);

#endif
