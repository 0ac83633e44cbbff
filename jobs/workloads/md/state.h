/* The particles at one step, in their original order: all that a backend needs to go on. */
#ifndef CBM_MD_STATE_H
#define CBM_MD_STATE_H

#include "common/error.h"
#include "jobs/workloads/md/model.h"

struct state {
    uint32_t count;
    struct triple box;
    uint64_t step;
    struct heat heat;
    /* A particle's anchor is where it was when the neighbour list was built, which is inside the
     * box. Its position is within half the skin of that. The anchors alone decide the order of all
     * sums, so a run that goes on from a state rounds as an unbroken one does. */
    struct triple *anchors, *positions, *velocities;
    struct triple *forces; /* a result: no backend reads them */
};

/* All values start as 0. Call state_free after a failure too. */
int state_create(struct state *state, uint32_t count, struct triple box, struct error *error);
void state_free(struct state *state);
/* Adds particles whose values are 0, until there are `count`. */
int state_extend(struct state *state, uint32_t count, struct error *error);

/* Wraps the positions into the box, and anchors them there. */
void state_anchor(struct state *state);
double state_kinetic_energy(const struct state *state);

#endif
