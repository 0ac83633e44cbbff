/* The STS in synthetic archives. Its links draw their own hits, from the beam and the cabling. */
#ifndef CBM_UNPACKER_DETECTORS_STS_SYNTH_STS_SYNTH_H
#define CBM_UNPACKER_DETECTORS_STS_SYNTH_STS_SYNTH_H

#include "unpacker/core/simulation.h"
#include "unpacker/detectors/sts/synth/tracks.h"

extern const struct simulation sts_simulation;

/* NULL if the simulator is that of another detector. */
const struct geometry *sts_simulated_geometry(const struct simulator *simulator);

#endif
