/* Counts digis by module and channel, in bytes that stay in the cache. Only when a byte overflows
 * does a count go to the histograms, so several tallies can work side by side. */
#ifndef CBM_UNPACKER_REPORT_TALLY_H
#define CBM_UNPACKER_REPORT_TALLY_H

#include "unpacker/report/histograms.h"

/* Starts as {0}. */
struct tally {
    uint8_t *bytes;
    struct buffer carries; /* uint32_t: which bytes have overflowed */
    size_t carry_count;
};

/* Does not touch any histograms. Call tally_carry next. */
int tally_count(struct tally *tally, size_t module_count, const struct digis *digis,
                struct error *error);

/* These add to the modules: the overflows so far, and at the end the rest. */
void tally_carry(struct tally *tally, const struct module_list *modules);
void tally_flush(struct tally *tally, const struct module_list *modules);

void tally_free(struct tally *tally);

#endif
