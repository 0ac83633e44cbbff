/* The two inner loops, for each instruction set. AVX2 and AVX-512 give the same bits: a particle
 * sums its neighbours in the list's order, with operations that IEEE 754 defines exactly. */
#ifndef CBM_MD_CPU_KERNELS_H
#define CBM_MD_CPU_KERNELS_H

#include "jobs/workloads/md/model.h"

#include <stddef.h>

enum {
    GROUP = 8,         /* particles whose lists are interleaved, and equally long */
    SEARCH_SLACK = 16, /* entries that a search may read or write past an end */
    ROWS_PER_TURN = 2, /* a list has whole turns */
    DOUBLES_PER_SITE = 4
};

/* A position that one instruction loads. */
struct site {
    _Alignas(DOUBLES_PER_SITE * sizeof(double)) struct triple at;
    double unused;
};

/* The list names a site by its distance from the first, in doubles, which an address can scale. */
static inline uint32_t site_entry(size_t index)
{
    return (uint32_t)(index * DOUBLES_PER_SITE);
}

static inline const double *site_at(const struct site *sites, uint32_t entry)
{
    return (const double *)sites + entry;
}

/* Sites in the order of the cells. */
struct candidates {
    float *of[AXES];
    uint32_t *entries;
};

struct span {
    uint32_t begin, end;
};

struct search {
    const struct candidates *candidates;
    float centre[AXES], radius_squared;
    uint32_t own_entry;
};

/* For each particle of a group; every pair counts in full. */
struct group_sums {
    double force[AXES][GROUP];
    double energy[GROUP], virial[GROUP]; /* only when measuring */
};

struct kernels {
    /* Writes the entries of the neighbours in these spans, and returns their number. */
    uint32_t (*collect)(const struct search *search, const struct span *spans, int span_count,
                        uint32_t *found);
    /* The group starts at `own`. Neighbour k of its particle p is list[k * GROUP + p]. */
    void (*sum_pairs)(const struct model *model, const struct site *sites, const struct site *own,
                      const uint32_t *list, uint32_t length, bool measure, struct group_sums *sums);
};

extern const struct kernels md_kernels_avx512, md_kernels_avx2, md_kernels_scalar;

#endif
