#include "jobs/workloads/md/cpu/kernels.h"

#define KERNELS md_kernels_scalar
#define TARGET
#define LANES 1
#define SEARCH_LANES 1

typedef double doubles;
typedef float floats;

static inline void load_sites(const struct site *sites, const uint32_t *entries, doubles *x,
                              doubles *y, doubles *z)
{
    const double *site = site_at(sites, *entries);
    *x = site[0];
    *y = site[1];
    *z = site[2];
}

/* Not fused: a processor that needs this form would emulate that, many times as slowly. */
static inline doubles multiply_add(doubles a, doubles b, doubles c)
{
    return a * b + c;
}

/* A product, because a branch would be mispredicted for every fourth pair. */
static inline doubles where_below(doubles tested, doubles limit, doubles value)
{
    static const double factors[] = {0, 1};
    return factors[tested < limit] * value;
}

static inline uint32_t keep_near(const struct search *search, floats r2, const uint32_t *entries,
                                 uint32_t count, uint32_t *found)
{
    (void)count;
    *found = *entries;
    return (r2 < search->radius_squared) & (*entries != search->own_entry);
}

#include "jobs/workloads/md/cpu/kernels_body.h"
