/* A fast, seeded random generator (SplitMix64). Integers only: every machine draws the same. */
#ifndef CBM_UNPACKER_CORE_RANDOM_H
#define CBM_UNPACKER_CORE_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state; /* any seed will do */
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* From 0 to `limit` - 1. */
static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)((random_bits(random) >> 32) * limit >> 32);
}

/* An independent generator for each `label`. Leaves `parent` as it is. */
static inline struct random random_branch(struct random parent, uint64_t label)
{
    struct random child = {random_bits(&parent) ^ label};
    return (struct random){random_bits(&child)};
}

#endif
