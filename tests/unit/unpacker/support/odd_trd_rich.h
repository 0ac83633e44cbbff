/* Parameter files for TRD, TRD2D and RICH with all that their decoders must tell apart, on two
 * links: unconnected channels, both noise cuts, extreme gains, and time offsets of any size. */
#ifndef CBM_TESTS_UNIT_UNPACKER_SUPPORT_ODD_TRD_RICH_H
#define CBM_TESTS_UNIT_UNPACKER_SUPPORT_ODD_TRD_RICH_H

#include "tests/unit/unpacker/support/decoders.h"

enum {
    ODD_VARIANTS = 8,
    ODD_BOARD = 0x7000, /* of RICH; the next two are there too */
};

/* Writes the files into the current folder. An odd variant has --verbatim, and the first four have
 * small offsets. */
int open_odd_variant(struct open_detector *detector, const char *name, unsigned variant,
                     struct error *error);

#endif
