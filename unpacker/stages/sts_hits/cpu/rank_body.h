/* Sorts what is nearly sorted. Clusters and hits are made in the order of their first digi, so an
 * item is out of place only among those of its own collision. Its final place is its present one,
 * less the greater keys before it, plus the smaller ones behind it. Counting these takes no branch.
 * Part of kernels_body.h. */

enum {
    MOST_NEIGHBOUR_BLOCKS = 20 /* on average; beyond this a radix sort is faster */
};

struct block_bounds {
    int32_t lowest, highest;
    int32_t lowest_behind, highest_before; /* in all later blocks, and in all earlier ones */
};

KERNEL void find_bounds(const int32_t *keys, size_t blocks, struct block_bounds *bounds)
{
    int32_t highest = INT32_MIN, lowest = INT32_MAX;
    for (size_t block = 0; block < blocks; block++) {
        const signed_vector own = (signed_vector)load(keys + block * LANES);
        bounds[block] = (struct block_bounds){lowest_lane(own), ~lowest_lane(~own), 0, highest};
        highest = MAX(highest, bounds[block].highest);
    }
    for (size_t block = blocks; block-- > 0;) {
        bounds[block].lowest_behind = lowest;
        lowest = MIN(lowest, bounds[block].lowest);
    }
}

/* Returns false if the keys are too far from their order. */
KERNEL bool count_places(const int32_t *keys, size_t blocks, const struct block_bounds *bounds,
                         uint32_t *ranks)
{
    int64_t budget = (int64_t)(blocks + MOST_NEIGHBOUR_BLOCKS) * MOST_NEIGHBOUR_BLOCKS;
    for (size_t block = 0; block < blocks && budget >= 0; block++) {
        size_t first = block, last = block;
        while (bounds[first].highest_before > bounds[block].lowest)
            first--;
        while (bounds[last].lowest_behind < bounds[block].highest)
            last++;
        budget -= (int64_t)(last - first);

        /* An equal key counts as smaller if it stands earlier. */
        const signed_vector own = (signed_vector)load(keys + block * LANES);
        const signed_vector next = own + 1;
        vector counts[2] = {{0}, {0}};
        for (size_t other = first; other <= last; other++) {
            const int32_t *others = keys + other * LANES;
            if (other == block) {
#pragma GCC unroll 16
                for (int lane = 0; lane < LANES; lane++)
                    counts[lane % 2] = count_greater(
                        counts[lane % 2], own - ((signed_vector)LANE_NUMBERS > lane), others[lane]);
                continue;
            }
            const signed_vector limit = other < block ? next : own;
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                counts[lane % 2] = count_greater(counts[lane % 2], limit, others[lane]);
        }
        store(ranks + block * LANES, counts[0] + counts[1] + (uint32_t)(first * LANES));
    }
    return budget >= 0;
}

/* Gives in RANKS the places of a stable sort. The keys are below UINT32_MAX, and lie in scratch
 * memory, which this spoils. Vectors compare signed numbers, so their top bit is flipped. */
STEP int rank_keys(const struct piece_work *work, uint32_t *keys, uint32_t count)
{
    const uint32_t top_bit = UINT32_C(1) << 31;
    const size_t blocks = ((size_t)count + LANES - 1) / LANES;
    uint32_t *ranks = scratch_for(work, RANKS, count, sizeof *ranks);
    struct block_bounds *bounds = scratch_for(work, SORT_SPACE, blocks, sizeof *bounds);
    if (!ranks || !bounds)
        return -1;
    store(keys + count, (vector){0} + (UINT32_MAX - 1));
    for (size_t i = 0; i < count; i += LANES)
        store(keys + i, load(keys + i) ^ top_bit);
    find_bounds((int32_t *)keys, blocks, bounds);
    if (count_places((int32_t *)keys, blocks, bounds, ranks))
        return 0;
    for (size_t i = 0; i < count; i += LANES)
        store(keys + i, load(keys + i) ^ top_bit);
    return rank_by_radix(work, keys, NULL, count);
}
