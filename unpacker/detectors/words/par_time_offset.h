/* The .par files of MUCH and RICH have no time offset. CbmRoot's macro chooses one by the run. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_PAR_TIME_OFFSET_H
#define CBM_UNPACKER_DETECTORS_WORDS_PAR_TIME_OFFSET_H

#include "unpacker/parameters/loader.h"

struct par_time_offsets {
    const char *key; /* under which an output records the choice */
    int32_t before_2160, from_2160, from_2350;
};

/* Takes the latest if the run is not known. */
int choose_par_time_offset(const struct par_time_offsets *offsets, struct loader *loader,
                           int32_t *chosen, struct error *error);

#endif
