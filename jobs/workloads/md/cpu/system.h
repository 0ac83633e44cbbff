/* The CPU's form of the particles, and their neighbour list.
 *
 * Particles lie in the order of a space-filling curve. Each lists all its neighbours, so a pair is
 * computed twice, but no thread writes to another's particles. A particle near a face of the box
 * has ghosts beyond the opposite one, which spares the pair loop the search for the nearest image.
 */
#ifndef CBM_MD_CPU_SYSTEM_H
#define CBM_MD_CPU_SYSTEM_H

#include "jobs/workloads/md/cpu/bins.h"
#include "jobs/workloads/md/cpu/kernels.h"
#include "jobs/workloads/md/cpu/shares.h"
#include "jobs/workloads/md/state.h"

enum {
    GROUPS_PER_CHUNK = 4,
    CHUNK = GROUP * GROUPS_PER_CHUNK
};

/* What one thread takes at a time. Totals are summed by chunks, whichever thread had them. */
struct chunk {
    _Alignas(64) uint32_t *list; /* of its groups, one after the other */
    size_t list_capacity;
    uint32_t lengths[GROUPS_PER_CHUNK];
    size_t first_ghost;
};

struct chunk_totals {
    double speeds_squared, energy, virial;
};

struct ghost {
    uint32_t owner;
    int8_t image[AXES]; /* in box lengths */
};

/* Cells over the box and its ghosts. They are thin along x, where a search takes them in one span.
 */
struct grid {
    uint32_t size[AXES];
    float cells_per_length[AXES];
};

struct system {
    const struct model *model;
    const struct kernels *kernels;
    int threads;

    uint32_t *ids; /* the place in the original order */
    struct triple *anchors, *velocities, *forces;
    /* The particles, filled up to whole chunks; one site far away, which fills up lists; and from
     * first_ghost_site on the ghosts. */
    struct site *sites;
    uint32_t first_ghost_site;
    struct ghost *ghosts;
    size_t ghost_count, ghost_capacity;

    struct chunk *chunks;
    struct chunk_totals *totals;
    uint32_t chunk_count;
    struct share *shares;

    /* Used while the list is built. */
    struct grid grid;
    struct bins curve_bins, grid_bins;
    struct candidates candidates;
    struct triple *spare_triples;
    uint32_t *spare_ids;
};

/* Keeps `model`. Call system_free after a failure too. */
int system_create(struct system *system, const struct model *model, const struct state *state,
                  const struct kernels *kernels, int threads, struct error *error);
void system_free(struct system *system);

/* Sorts the particles by their anchors, puts them there, and lists their neighbours. The forces are
 * lost. */
int system_build_list(struct system *system, struct error *error);
void system_move_ghosts(struct system *system);

/* Of system_build_list. */
void grid_lay_out(struct grid *grid, const struct model *model);
bool grid_list_neighbours(struct system *system);

static inline uint32_t chunk_end(const struct system *system, uint32_t chunk)
{
    return chunk + 1 < system->chunk_count ? (chunk + 1) * CHUNK : system->model->count;
}

#endif
