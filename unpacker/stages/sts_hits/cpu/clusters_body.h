/* From the digis of one side to its sorted clusters. Part of kernels_body.h. */

enum {
    KEY_STRIP_BITS = 32 - KEY_TIME_BITS
};

/* The clusters of a side in the order of their first digis. */
struct unsorted_clusters {
    const struct strip_digi *digis;
    const uint32_t *successors, *heads;
    uint32_t digi_count, count;
    struct cluster_core *cores;
    float *charges;
    uint16_t *sizes;
    uint32_t *keys; /* the time since the piece's earliest, and below it the first strip */
    uint32_t earliest;
};

KERNEL uint32_t cluster_key(const struct unsorted_clusters *clusters, uint32_t time, uint32_t strip)
{
    return (time - clusters->earliest) << KEY_STRIP_BITS | strip;
}

/* Treats every cluster as if it ended with its second digi. Lists those that do not, and returns
 * their number. */
KERNEL size_t make_short_clusters(const struct unsorted_clusters clusters,
                                  const struct short_clusters *table, enum side side,
                                  bool rounds_times, uint32_t *restrict long_ones)
{
    static const float border[] = {0, 0.5F};
    size_t long_count = 0;
    for (size_t i = 0; i < clusters.count; i++) {
        const uint32_t head = clusters.heads[i], next = clusters.successors[head];
        const struct strip_digi *first = &clusters.digis[head], *second = &clusters.digis[next];
        const struct short_cluster *values = &table->by_adc[second->adc][first->adc];
        const uint32_t has_two = next != clusters.digi_count;
        const uint32_t mean = time_of_two(rounds_times, first->time + (second->time & -has_two));
        const uint32_t time = first->time + ((mean - first->time) & -has_two);
        const float strip = (float)first->strip + border[has_two] + values->shift;
        clusters.cores[i] = (struct cluster_core){time, position_on_side(side, strip),
                                                  values->position_error, values->time_error};
        clusters.charges[i] = values->charge;
        clusters.sizes[i] = (uint16_t)(1 + has_two);
        clusters.keys[i] = cluster_key(&clusters, time, first->strip);
        long_ones[long_count] = (uint32_t)i;
        long_count += clusters.successors[next] != clusters.digi_count;
    }
    return long_count;
}

STEP void make_long_cluster(const struct unsorted_clusters *clusters, const struct hit_model *model,
                            enum side side, uint32_t number)
{
    const struct strip_digi *digis = clusters->digis;
    uint32_t at = clusters->heads[number];
    struct cluster_sums sums = cluster_start(model, digis[at].strip, digis[at].time, digis[at].adc);
    while ((at = clusters->successors[at]) != clusters->digi_count)
        cluster_add(&sums, model, digis[at].time, digis[at].adc);
    const struct cluster cluster = long_cluster(model, &sums, side);
    clusters->cores[number] = (struct cluster_core){
        cluster.time, cluster.position, cluster.position_error, model->time_error[cluster.size]};
    clusters->charges[number] = cluster.charge;
    clusters->sizes[number] = (uint16_t)cluster.size;
    clusters->keys[number] = cluster_key(clusters, cluster.time, sums.first_strip);
}

KERNEL int rank_clusters(const struct piece_work *work, const struct unsorted_clusters *clusters)
{
    if (work->piece->latest - work->piece->earliest < (1 << KEY_TIME_BITS) - 1)
        return rank_keys(work, clusters->keys, clusters->count);
    uint32_t *times = scratch_for(work, LONG_CLUSTERS, clusters->count, sizeof *times);
    if (!times)
        return -1;
    for (size_t i = 0; i < clusters->count; i++) {
        times[i] = clusters->cores[i].time;
        clusters->keys[i] %= STRIPS;
    }
    return rank_by_radix(work, times, clusters->keys, clusters->count);
}

KERNEL uint32_t first_cluster_from(const struct cluster_core *cores, uint32_t count, int64_t time)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (cores[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

STEP int keep_clusters(const struct piece_work *work, const struct unsorted_clusters clusters,
                       struct side_clusters *kept)
{
    const uint32_t count = clusters.count, *ranks = work->scratch->buffers[RANKS].data;
    const size_t size = sizeof *kept->cores + sizeof *kept->charges + sizeof *kept->sizes;
    struct cluster_core *cores =
        arena_take(work->arena, &work->scratch->cursor, count * size, work->error);
    if (!cores)
        return -1;
    float *charges = (float *)(cores + count);
    uint16_t *sizes = (uint16_t *)(charges + count);
    for (size_t i = 0; i < count; i++) {
        const size_t rank = ranks[i];
        cores[rank] = clusters.cores[i];
        charges[rank] = clusters.charges[i];
        sizes[rank] = clusters.sizes[i];
    }
    const uint32_t first = first_cluster_from(cores, count, work->piece->start);
    const uint32_t end = first_cluster_from(cores, count, work->piece->end);
    uint32_t smallest = STRIPS;
    for (size_t i = first; i < end && smallest > 1; i++)
        smallest = MIN(smallest, sizes[i]);
    *kept = (struct side_clusters){cores, charges, sizes, first, end - first, smallest, 0};
    return 0;
}

/* Returns their number, margins included, or -1. */
STEP int64_t find_clusters(const struct piece_work *work, const struct strip_digi *digis,
                           uint32_t digi_count, enum side side, struct side_clusters *kept)
{
    const struct hit_model *model = &work->finder->parameters.model;
    const int64_t head_count = digi_count > 0 ? link_digis(work, digis, digi_count) : 0;
    if (head_count <= 0)
        return head_count;
    const uint32_t count = (uint32_t)head_count;
    const struct unsorted_clusters clusters = {
        .digis = digis,
        .successors = work->scratch->buffers[SUCCESSORS].data,
        .heads = work->scratch->buffers[HEADS].data,
        .digi_count = digi_count,
        .count = count,
        .cores = scratch_for(work, CORES, count, sizeof *clusters.cores),
        .charges = scratch_for(work, CHARGES, count, sizeof *clusters.charges),
        .sizes = scratch_for(work, SIZES, count, sizeof *clusters.sizes),
        .keys = scratch_for(work, KEYS, count, sizeof *clusters.keys),
        .earliest = (uint32_t)work->piece->earliest,
    };
    uint32_t *long_ones = scratch_for(work, LONG_CLUSTERS, count, sizeof *long_ones);
    if (!clusters.cores || !clusters.charges || !clusters.sizes || !clusters.keys || !long_ones)
        return -1;
    const size_t long_count =
        model->rounds_times
            ? make_short_clusters(clusters, work->short_clusters, side, true, long_ones)
            : make_short_clusters(clusters, work->short_clusters, side, false, long_ones);
    for (size_t i = 0; i < long_count; i++)
        make_long_cluster(&clusters, model, side, long_ones[i]);
    if (rank_clusters(work, &clusters) < 0 || keep_clusters(work, clusters, kept) < 0)
        return -1;
    return count;
}
