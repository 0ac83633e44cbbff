#include "jobs/workloads/md/start.h"

#include "jobs/workloads/md/spacing.h"

#include <stddef.h>

/* Spheres that are dropped at random jam at 0.73, and take ever more tries on the way there. */
static const double DENSEST_RANDOM_START = 0.55;
enum {
    MOST_TRIES_PER_PARTICLE = 10000
};

/* SplitMix64. Returns a number in (0, 1). */
static double uniform(uint64_t *generator)
{
    uint64_t bits = *generator += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return ((double)((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

static double gaussian(uint64_t *generator)
{
    double radius = sqrt(-2 * log(uniform(generator)));
    return radius * cos(2 * M_PI * uniform(generator));
}

static bool drop_particles(struct state *state, struct spacing *spacing, uint64_t generator)
{
    for (uint32_t i = 0; i < state->count; i++) {
        int tries = 0;
        do {
            if (tries++ == MOST_TRIES_PER_PARTICLE)
                return false;
            for (int axis = 0; axis < AXES; axis++)
                state->positions[i].of[axis] = uniform(&generator) * state->box.of[axis];
        } while (spacing_try(spacing, i) != NO_PARTICLE);
    }
    return true;
}

struct lattice {
    uint32_t sites_per_cell;
    double nearest; /* in cell widths */
    struct triple sites[4];
};

static const struct lattice lattices[] = {
    {4, M_SQRT1_2, {{{0, 0, 0}}, {{0.5, 0.5, 0}}, {{0.5, 0, 0.5}}, {{0, 0.5, 0.5}}}},
    {2, 0.8660254037844386, {{{0, 0, 0}}, {{0.5, 0.5, 0.5}}}},
    {1, 1, {{{0, 0, 0}}}},
};

static uint32_t cells_along_side(const struct lattice *lattice, uint32_t count)
{
    uint32_t cells = 1;
    while (cells * cells * cells * lattice->sites_per_cell < count)
        cells++;
    return cells;
}

/* Takes the cubic lattice that keeps the particles farthest apart, and spreads its empty sites. */
static void fill_lattice(struct state *state)
{
    const struct lattice *best = lattices;
    for (size_t i = 1; i < sizeof lattices / sizeof *lattices; i++)
        if (lattices[i].nearest / cells_along_side(&lattices[i], state->count) >
            best->nearest / cells_along_side(best, state->count))
            best = &lattices[i];
    uint64_t side = cells_along_side(best, state->count);
    uint64_t site_count = side * side * side * best->sites_per_cell;
    for (uint32_t i = 0; i < state->count; i++) {
        uint64_t site = i * site_count / state->count, cell = site / best->sites_per_cell;
        for (int axis = 0; axis < AXES; axis++, cell /= side)
            state->positions[i].of[axis] =
                ((double)(cell % side) + best->sites[site % best->sites_per_cell].of[axis]) *
                state->box.of[axis] / (double)side;
    }
}

int start_place_particles(struct state *state, uint64_t seed, struct error *error)
{
    struct spacing spacing = {0};
    bool is_thin = state->count <= (DENSEST_RANDOM_START + 1e-9) * box_volume(state->box);
    int status = is_thin ? spacing_create(&spacing, state, 1, error) : 0;
    if (status == 0 && !(is_thin && drop_particles(state, &spacing, seed)))
        fill_lattice(state);
    spacing_free(&spacing);
    state_anchor(state);
    return status;
}

void start_draw_velocities(struct state *state, double temperature, uint64_t seed)
{
    uint64_t generator = ~seed;
    struct triple mean = {0};
    for (uint32_t i = 0; i < state->count; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            state->velocities[i].of[axis] = gaussian(&generator);
            mean.of[axis] += state->velocities[i].of[axis] / state->count;
        }
    }
    for (uint32_t i = 0; i < state->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            state->velocities[i].of[axis] -= mean.of[axis];
    double factor =
        sqrt(degrees_of_freedom(state->count) * temperature / (2 * state_kinetic_energy(state)));
    for (uint32_t i = 0; i < state->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            state->velocities[i].of[axis] = factor > 0 ? state->velocities[i].of[axis] * factor : 0;
}
