/* The beam monitor, a diamond in front of the target. It has the chips and the addresses of TOF,
 * and uses one channel of a chip at most. See docs/detectors/bmon.md. */
#ifndef CBM_UNPACKER_DETECTORS_BMON_BMON_H
#define CBM_UNPACKER_DETECTORS_BMON_BMON_H

#include "unpacker/detectors/words/get4_readout.h"

/* Values of rpcType. */
enum {
    BMON_BOARD_UNUSED = -1,
    BMON_BOARD_ALL_CHIPS = 5,
    BMON_BOARD_EVERY_FOURTH_CHIP = 99,
};

enum {
    BMON_CONNECTED_CHIPS = 32 /* of a board */
};

extern const struct file_spec bmon_readout_file;
extern const struct rra_codec bmon_rra_codec;
extern const struct simulation bmon_simulation;

#endif
