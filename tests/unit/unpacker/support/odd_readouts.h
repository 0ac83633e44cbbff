/* Readout files with all that a decoder must tell apart: several links, channels without an
 * address, masked ones, and time offsets of both signs and of any size. */
#ifndef CBM_TESTS_UNIT_UNPACKER_SUPPORT_ODD_READOUTS_H
#define CBM_TESTS_UNIT_UNPACKER_SUPPORT_ODD_READOUTS_H

#include "tests/unit/unpacker/support/decoders.h"

/* `name` is much, tof or bmon. Writes the file into the current folder. */
int open_odd_readout(struct open_detector *detector, const char *name, bool verbatim,
                     struct error *error);

#endif
