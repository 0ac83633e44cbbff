/* Makes the first state of a run. The same seed gives the same state. */
#ifndef CBM_MD_START_H
#define CBM_MD_START_H

#include "jobs/workloads/md/state.h"

/* At random and at least one diameter apart; on a lattice where the density forbids that. The box
 * is a cube. */
int start_place_particles(struct state *state, uint64_t seed, struct error *error);

/* From Maxwell's distribution, without total momentum, and at exactly that temperature. */
void start_draw_velocities(struct state *state, double temperature, uint64_t seed);

#endif
