/* CbmRoot's BMON digi, of 16 bytes. */
#include "unpacker/detectors/bmon/bmon.h"

typedef float rra_tot;
#include "unpacker/detectors/words/get4_rra.h"

const struct rra_codec bmon_rra_codec = {.list = RRA_BMON, .encode = encode, .decode = decode};
