/* Reads particles from a file in extended XYZ, or in NIST's layout: the three sides of the box, the
 * number of particles, then "id x y z" for each. */
#ifndef CBM_MD_FILES_CONFIGURATION_H
#define CBM_MD_FILES_CONFIGURATION_H

#include "jobs/workloads/md/state.h"

enum velocities {
    VELOCITIES_ABSENT,
    VELOCITIES_GIVEN,
    VELOCITIES_LACK_MASSES /* ASE then means the element's mass, in its own units */
};

/* Takes the last frame, wraps it into the box, and refuses overlapping particles. `state` starts as
 * {0}; call state_free after a failure too. */
int configuration_read(const char *path, struct state *state, enum velocities *velocities,
                       struct error *error);

#endif
