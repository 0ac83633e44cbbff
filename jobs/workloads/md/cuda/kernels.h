/* The GPU's form of the particles, and the launches that work on it. All use the default stream.
 *
 * The host queues several steps ahead. Once a particle has moved half the skin, the kernels that
 * are still queued do nothing; the host then queues a new list and goes on from that step. */
#ifndef CBM_MD_CUDA_KERNELS_H
#define CBM_MD_CUDA_KERNELS_H

#include "common/compute/cuda_call.h"
#include "jobs/workloads/md/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NEVER (~0ULL)

enum {
    BLOCK = 128,
    PACK = 4,               /* neighbours that one instruction loads */
    TILE = 4096,            /* cells that one block sums */
    CANDIDATES_AT_ONCE = 4, /* loaded together, also past the end of their array */
    /* In a small system, this many threads share a particle, so that the device is filled. */
    TEAM = 8,
    MOST_PARTICLES_FOR_TEAMS = 24000
};

/* What the kernels tell each other and the host. */
struct control {
    unsigned long long stale_at;   /* the step whose forces wait for a new list */
    unsigned long long blew_up_at; /* both are NEVER if all is well */
    uint32_t packs_needed;         /* set only if a list did not fit */
    uint32_t blocks_done;
    struct readings readings;
    double owed_factor; /* the thermostat's at the end of the last step; the velocities lack it */
    struct heat next_heat; /* after the thermostat's first half of the next step */
    double next_factor;
};

/* An array of triples holds all x, then all y, then all z, each `stride` long. */
struct device_particles {
    double2 *xy; /* with z, two loads for a position, and no bytes that are not needed */
    double *z;
    double *velocities;
    uint32_t *ids; /* the place in the original order */
};

struct device_system {
    struct model model;
    uint32_t stride;
    struct control *control;
    struct device_particles particles, spare;
    double *anchors, *forces;
    double *block_totals; /* three for each block of the force kernel */

    /* Transposed: pack k of particle i is list[k * stride + i]. The last is filled up with i. */
    uint4 *list;
    uint32_t *pack_counts;
    uint32_t pack_capacity;

    /* Each particle is sorted into a cell of the curve and a cell of the search grid. One array
     * counts both kinds, the curve's first, so the grid's places start at the number of particles.
     */
    uint32_t curve_side, grid_size[AXES];
    uint32_t tile_count; /* covers all cells and one more */
    uint32_t *cell_counts, *cell_starts, *tile_sums;
    uint4 *tickets;    /* of each particle: its two cells, and its turn in each */
    uint32_t *members; /* the ids in each cell, in any order */
    uint4 *candidates; /* in the grid's order: a position in 2^-32 of the box, and its particle */
};

enum force_pass {
    FORCES_AT_START, /* leaves the velocities and the thermostat as they are */
    FORCES_OF_STEP,
    FORCES_AND_READINGS
};

/* Wraps, anchors and sorts the particles, which exchanges `particles` and `spare`, and lists their
 * neighbours. If the list does not fit, `step` stays stale. */
cudaError_t launch_list_build(struct device_system *system, uint64_t step);
cudaError_t launch_kick_and_drift(const struct device_system *system, uint64_t step);
cudaError_t launch_force_and_kick(const struct device_system *system, uint64_t step,
                                  enum force_pass pass);

static inline uint32_t force_blocks(uint32_t count)
{
    return ((count <= MOST_PARTICLES_FOR_TEAMS ? count * TEAM : count) + BLOCK - 1) / BLOCK;
}

#ifdef __cplusplus
}
#endif

#endif
