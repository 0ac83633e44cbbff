/* From the digis of one side to its sorted clusters. Part of kernels_body.h. */

enum {
    KEY_STRIP_BITS = 32 - KEY_TIME_BITS,
    CLUSTER_BLOCK = 256,
};

struct cluster_place {
    uint32_t time;
    float position;
};

/* The clusters of a side in the order of their first digis. */
struct unsorted_clusters {
    const struct strip_digi *digis;
    const uint32_t *successors, *heads;
    uint32_t digi_count, count;
    struct cluster_place *places;
    uint32_t *kind_numbers; /* from SHORT_KINDS on, each long cluster has its own */
    uint32_t *keys;         /* the time since the piece's earliest, and below it the first strip */
    uint32_t earliest;
};

KERNEL uint32_t cluster_key(const struct unsorted_clusters *clusters, uint32_t time, uint32_t strip)
{
    return (time - clusters->earliest) << KEY_STRIP_BITS | strip;
}

/* The first two digis of some clusters, and the number of the third. */
struct cluster_starts {
    struct strip_digi firsts[CLUSTER_BLOCK], seconds[CLUSTER_BLOCK];
    uint32_t thirds[CLUSTER_BLOCK + LANES];
};

KERNEL void make_short_cluster(const struct unsorted_clusters *clusters, size_t number,
                               const struct cluster_starts *starts, size_t i, const float *shifts,
                               enum side side, bool rounds_times)
{
    const uint32_t code = starts->firsts[i].code, second_adc = adc_of(starts->seconds[i].code);
    const uint32_t first_time = starts->firsts[i].time, second_time = starts->seconds[i].time;
    const bool has_two = second_adc != NO_ADC;
    const uint32_t mean = time_of_two(rounds_times, first_time + (has_two ? second_time : 0));
    const uint32_t time = has_two ? mean : first_time, kind = short_kind(adc_of(code), second_adc);
    const float strip =
        (float)(int32_t)strip_of(code) + (has_two ? 0.5F : 0) + shifts[(int32_t)kind];
    clusters->places[number].time = time;
    clusters->places[number].position = position_on_side(side, strip);
    clusters->kind_numbers[number] = kind;
    clusters->keys[number] = cluster_key(clusters, time, strip_of(code));
}

/* Treats every cluster as if it ended with its second digi. Lists those that do not, and returns
 * their number. */
KERNEL size_t make_short_clusters(const struct unsorted_clusters clusters, const float *shifts,
                                  enum side side, bool rounds_times, uint32_t *long_ones)
{
    size_t long_count = 0;
    struct cluster_starts starts;
    for (size_t done = 0; done < clusters.count; done += CLUSTER_BLOCK) {
        const size_t count = MIN(clusters.count - done, CLUSTER_BLOCK);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const uint32_t head = clusters.heads[done + i], next = clusters.successors[head];
            starts.firsts[i] = clusters.digis[head];
            starts.seconds[i] = clusters.digis[next];
            starts.thirds[i] = clusters.successors[next];
        }
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            make_short_cluster(&clusters, done + i, &starts, i, shifts, side, rounds_times);
        store(starts.thirds + count, (vector){0} + clusters.digi_count);
        for (size_t i = 0; i < count; i += LANES) {
            const unsigned mask = below(load(starts.thirds + i), clusters.digi_count);
            store(long_ones + long_count, lanes_of(mask) + (uint32_t)(done + i));
            long_count += (size_t)__builtin_popcount(mask);
        }
    }
    return long_count;
}

STEP void make_long_clusters(const struct unsorted_clusters clusters, const struct hit_model *model,
                             enum side side, const uint32_t *numbers, size_t count,
                             struct cluster_kind *kinds)
{
    const struct strip_digi *digis = clusters.digis;
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = numbers[i];
        uint32_t at = clusters.heads[number];
        struct cluster_sums sums =
            cluster_start(model, strip_of(digis[at].code), digis[at].time, adc_of(digis[at].code));
        at = clusters.successors[at];
        cluster_add(&sums, model, digis[at].time, adc_of(digis[at].code));
        at = clusters.successors[at];
        do
            cluster_add(&sums, model, digis[at].time, adc_of(digis[at].code));
        while ((at = clusters.successors[at]) != clusters.digi_count);
        const struct cluster cluster = long_cluster(model, &sums, side);
        clusters.places[number] = (struct cluster_place){cluster.time, cluster.position};
        clusters.kind_numbers[number] = (uint32_t)(SHORT_KINDS + i);
        clusters.keys[number] = cluster_key(&clusters, cluster.time, sums.first_strip);
        kinds[SHORT_KINDS + i] = (struct cluster_kind){
            cluster.position_error, model->time_error[cluster.size], cluster.charge, cluster.size};
    }
}

/* The short ones are copied when the memory is first used. */
KERNEL struct cluster_kind *room_for_kinds(const struct piece_work *work, size_t long_count)
{
    const bool is_new = !work->scratch->buffers[KINDS].data;
    struct cluster_kind *kinds = scratch_for(work, KINDS, SHORT_KINDS + long_count, sizeof *kinds);
    if (kinds && is_new)
        memcpy(kinds, work->short_clusters->kinds, sizeof work->short_clusters->kinds);
    return kinds;
}

KERNEL int rank_clusters(const struct piece_work *work, const struct unsorted_clusters *clusters)
{
    if (work->piece->latest - work->piece->earliest < (1 << KEY_TIME_BITS) - 1)
        return rank_keys(work, clusters->keys, clusters->count);
    uint32_t *times = scratch_for(work, LONG_CLUSTERS, clusters->count, sizeof *times);
    if (!times)
        return -1;
    for (size_t i = 0; i < clusters->count; i++) {
        times[i] = clusters->places[i].time;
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
    const struct cluster_kind *kinds = work->scratch->buffers[KINDS].data;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const size_t rank = ranks[i];
        const struct cluster_kind *kind = &kinds[clusters.kind_numbers[i]];
        /* Each of these moves two members. */
        memcpy(&cores[rank], &clusters.places[i], sizeof *clusters.places);
        memcpy((char *)&cores[rank] + sizeof *clusters.places, kind, 2 * sizeof(float));
        charges[rank] = kind->charge;
        sizes[rank] = (uint16_t)kind->size;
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
STEP int64_t find_clusters(const struct piece_work *work, const struct side_digis *list,
                           enum side side, struct side_clusters *kept)
{
    const struct hit_model *model = &work->finder->parameters.model;
    struct strip_digi *digis = list->storage.data;
    if (list->next == digis)
        return 0;
    const uint32_t digi_count = (uint32_t)(list->next - digis);
    const int64_t head_count = link_digis(work, digis, digi_count);
    if (head_count < 0)
        return -1;
    const uint32_t count = (uint32_t)head_count;
    const struct unsorted_clusters clusters = {
        .digis = digis,
        .successors = work->scratch->buffers[SUCCESSORS].data,
        .heads = work->scratch->buffers[HEADS].data,
        .digi_count = digi_count,
        .count = count,
        .places = scratch_for(work, PLACES, count, sizeof *clusters.places),
        .kind_numbers = scratch_for(work, KIND_NUMBERS, count, sizeof *clusters.kind_numbers),
        .keys = scratch_for(work, KEYS, count, sizeof *clusters.keys),
        .earliest = (uint32_t)work->piece->earliest,
    };
    uint32_t *long_ones = scratch_for(work, LONG_CLUSTERS, count, sizeof *long_ones);
    if (!clusters.places || !clusters.kind_numbers || !clusters.keys || !long_ones)
        return -1;
    const float *shifts = work->short_clusters->shifts;
    const size_t long_count = model->rounds_times
                                  ? make_short_clusters(clusters, shifts, side, true, long_ones)
                                  : make_short_clusters(clusters, shifts, side, false, long_ones);
    struct cluster_kind *kinds = room_for_kinds(work, long_count);
    if (!kinds)
        return -1;
    make_long_clusters(clusters, model, side, long_ones, long_count, kinds);
    if (rank_clusters(work, &clusters) < 0 || keep_clusters(work, clusters, kept) < 0)
        return -1;
    return count;
}
