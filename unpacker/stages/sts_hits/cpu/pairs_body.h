/* Finds the pairs of a module's clusters that may be hits. Part of kernels_body.h.
 *
 * Two strips cross only if their tops differ by an amount in a certain range, give or take whole
 * widths of the sensor. A top's phase is its share of that width, scaled so that it wraps around
 * with a 32-bit number. So one subtraction and one comparison rule out most pairs, for all segments
 * at once. */

enum {
    PHASE_STEPS = 1 << 24, /* as many as single precision tells apart */
    PHASE_SCALE = 1 << 8,
    PHASE_MARGIN = 1 << 10, /* steps; several times what the exact test can lose by rounding */
};

/* A side's clusters as the search needs them. One more vector follows them; on the back, its times
 * are later than any. */
struct search_side {
    uint32_t *times, *phases;
    uint32_t count;
};

struct found_pairs {
    uint32_t *fronts, *backs;
    size_t count;
};

KERNEL int prepare_search(const struct piece_work *work, const struct sensor *shared,
                          enum side side, const struct cluster_core *cores, uint32_t count,
                          struct search_side *search)
{
    const struct sensor sensor = *shared;
    uint32_t *restrict times = scratch_for(work, FRONT_TIMES + side, count, sizeof *times);
    uint32_t *restrict phases = scratch_for(work, FRONT_PHASES + side, count, sizeof *phases);
    if (!times || !phases)
        return -1;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float top = top_of_strip(&sensor, side, cores[i].position);
        float share = (is_on_sensor(&sensor, top) ? top : 0) / sensor.width;
        times[i] = cores[i].time;
        phases[i] = (uint32_t)(int32_t)(share * (float)PHASE_STEPS) * PHASE_SCALE;
    }
    store(times + count, (vector){0} + (side == FRONT ? times[count - 1] : UINT32_MAX));
    store(phases + count, (vector){0});
    *search = (struct search_side){times, phases, count};
    return 0;
}

static int grow_pairs(const struct piece_work *work, struct found_pairs *pairs, size_t capacity)
{
    if (capacity >= UINT32_MAX)
        return error_set(work->error, ERROR_TOO_LARGE,
                         "a burst in one module gives more than 2^32 hits");
    pairs->fronts = scratch_for(work, PAIR_FRONTS, capacity, sizeof *pairs->fronts);
    pairs->backs = scratch_for(work, PAIR_BACKS, capacity, sizeof *pairs->backs);
    return pairs->fronts && pairs->backs ? 0 : -1;
}

/* Gives each front cluster the number of back clusters that are earlier than its time + `offset`.
 */
STEP void count_earlier(const struct search_side fronts, const struct search_side backs,
                        int32_t offset, uint32_t *counts)
{
    const uint32_t top_bit = UINT32_C(1) << 31;
    size_t back = 0;
    for (size_t front = 0; front < fronts.count; front += LANES) {
        const vector times = load(fronts.times + front);
        const vector limits =
            (times + (uint32_t)offset) & (vector)(times >= (uint32_t)MAX(-offset, 0));
        const uint32_t last_limit = limits[LANES - 1];
        vector earlier = (vector){0} + (uint32_t)back;
        size_t next = back;
        do {
#pragma GCC unroll 8
            for (size_t i = 0; i < MIN(LANES, 8); i++)
                earlier = count_greater(earlier, (signed_vector)(limits ^ top_bit),
                                        (int32_t)(backs.times[next + i] ^ top_bit));
            next += MIN(LANES, 8);
        } while (backs.times[next - 1] < last_limit);
        store(counts + front, earlier);
        back = counts[front + LANES - 1];
    }
}

/* Lists them by front and back. */
STEP int search_pairs(const struct piece_work *work, const struct sensor *sensor,
                      const struct search_side fronts, const struct search_side backs,
                      struct found_pairs *found)
{
    const double steps = crossing_range(sensor) * PHASE_STEPS;
    const uint32_t lowest = (uint32_t)((int32_t)fmin(-steps, 0) - PHASE_MARGIN) * PHASE_SCALE;
    const uint32_t range =
        (uint32_t)fmin((fabs(steps) + 2 * PHASE_MARGIN) * PHASE_SCALE, UINT32_MAX);
    const int32_t window = work->finder->parameters.model.pair_window;
    uint32_t *firsts = scratch_for(work, FIRST_BACKS, fronts.count, sizeof *firsts);
    uint32_t *ends = scratch_for(work, BACK_ENDS, fronts.count, sizeof *ends);
    if (!firsts || !ends)
        return -1;
    count_earlier(fronts, backs, -window, firsts);
    count_earlier(fronts, backs, window + 1, ends);
    uint32_t *front_list = NULL, *back_list = NULL;
    size_t count = 0, room = 0;
    for (uint32_t front = 0; front < fronts.count; front++) {
        if (__builtin_expect(count >= room, 0)) {
            room = count + backs.count;
            if (grow_pairs(work, found, room + backs.count) < 0)
                return -1;
            front_list = found->fronts;
            back_list = found->backs;
        }
        const uint32_t phase = fronts.phases[front] + lowest;
        size_t back = firsts[front];
        for (size_t left = ends[front] - back;; left -= LANES, back += LANES) {
            const unsigned mask =
                below(load(backs.phases + back) - phase, range) & ((1U << MIN(left, LANES)) - 1);
            store(front_list + count, (vector){0} + front);
            store(back_list + count, lanes_of(mask) + (uint32_t)back);
            count += (size_t)__builtin_popcount(mask);
            if (left <= LANES)
                break;
        }
    }
    found->count = count;
    return 0;
}

KERNEL void time_pairs(const struct found_pairs pairs, const uint32_t *front_times,
                       const uint32_t *back_times, bool rounds_times, uint32_t *restrict times)
{
#pragma omp simd
    for (size_t i = 0; i < pairs.count; i++)
        times[i] = hit_time(rounds_times, front_times[pairs.fronts[i]], back_times[pairs.backs[i]]);
}

KERNEL size_t count_before(const uint32_t *times, size_t count, int64_t time)
{
    const uint32_t limit = (uint32_t)MIN(time, UINT32_MAX);
    uint32_t before = 0;
#pragma omp simd reduction(+ : before)
    for (size_t i = 0; i < count; i++)
        before += times[i] < limit;
    return before;
}

STEP int find_pairs(const struct piece_work *work, const struct sensor *sensor,
                    const uint32_t counts[SIDES], struct module_result *result)
{
    struct search_side fronts, backs;
    struct found_pairs found = {0};
    if (prepare_search(work, sensor, FRONT, result->sides[FRONT].cores, counts[FRONT], &fronts) <
            0 ||
        prepare_search(work, sensor, BACK, result->sides[BACK].cores, counts[BACK], &backs) < 0 ||
        search_pairs(work, sensor, fronts, backs, &found) < 0)
        return -1;
    if (found.count == 0)
        return 0;
    uint32_t *times = scratch_for(work, KEYS, found.count, sizeof *times);
    struct cluster_pair *pairs =
        arena_take(work->arena, &work->scratch->cursor, found.count * sizeof *pairs, work->error);
    if (!times || !pairs)
        return -1;
    if (work->finder->parameters.model.rounds_times)
        time_pairs(found, fronts.times, backs.times, true, times);
    else
        time_pairs(found, fronts.times, backs.times, false, times);
    const size_t first = count_before(times, found.count, work->piece->start);
    result->pairs = pairs + first;
    result->pair_count = count_before(times, found.count, work->piece->end) - first;
    if (rank_keys(work, times, (uint32_t)found.count) < 0)
        return -1;
    const uint32_t *ranks = work->scratch->buffers[RANKS].data;
#pragma GCC unroll 4
    for (size_t i = 0; i < found.count; i++)
        pairs[ranks[i]] = (struct cluster_pair){found.fronts[i], found.backs[i]};
    return 0;
}
