/* Finds particles that are closer than a distance, in constant time each, however empty the box. */
#ifndef CBM_MD_SPACING_H
#define CBM_MD_SPACING_H

#include "jobs/workloads/md/state.h"

#define NO_PARTICLE UINT32_MAX

struct spacing {
    const struct state *state;
    double distance;
    int64_t cells[AXES];
    uint32_t bucket_count;
    uint32_t *firsts, *nexts; /* a chain of particles for each bucket */
};

/* Starts empty. Call spacing_free after a failure too. */
int spacing_create(struct spacing *spacing, const struct state *state, double distance,
                   struct error *error);
void spacing_free(struct spacing *spacing);

/* Returns one that was added before and is too close; or adds this one and returns NO_PARTICLE.
 * Its position is inside the box. */
uint32_t spacing_try(struct spacing *spacing, uint32_t particle);

/* Fails with the first pair that is closer than OVERLAP_DISTANCE. */
int spacing_check(const struct state *state, struct error *error);

#endif
