/* Fuzzes one detector's decoders, or its parameter files. */
#ifndef CBM_TESTS_FUZZ_DETECTOR_USE_H
#define CBM_TESTS_FUZZ_DETECTOR_USE_H

#include "tests/fuzz/harness.h"
#include "tests/unit/unpacker/support/decoders.h"

/* `words` name the sample as the file "input". If the detector opens, its addresses must rise, and
 * its decoders must cope with `probe` on the first and the last link. */
void read_detector_file(struct sample sample, const char *name, const char *const *words,
                        struct decoding probe);

void demand_decoders_agree(const struct open_detector *detector, struct decoding microslice);

#endif
