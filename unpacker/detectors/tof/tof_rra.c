/* CbmRoot's TOF digi, of 20 bytes. */
#include "unpacker/detectors/tof/tof.h"

typedef double rra_tot;
#include "unpacker/detectors/words/get4_rra.h"

const struct rra_codec tof_rra_codec = {.list = RRA_TOF, .encode = encode, .decode = decode};
