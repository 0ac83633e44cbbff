/* Links the digis of one side, without sorting them by strip. No branch depends on the digis but in
 * rare cases, since a wrong guess costs as much as three of them. Part of kernels_body.h. */

enum {
    LINK_BLOCK = 32
};

struct links {
    const struct strip_digi *digis;
    uint32_t count, window;
    uint32_t *next_on_strip, *successors;
    uint32_t *delays; /* from each digi to its successor, modulo 2^32 */
};

/* Goes back in time, and keeps the earliest digi so far of each strip. That list runs ahead by the
 * window and up to a block more. So a digi's guess is never too late, and seldom too early. */
STEP void guess_successors(const struct links links)
{
    const struct strip_digi *digis = links.digis;
    uint32_t earliest[STRIPS + LANES];
    for (size_t strip = 0; strip <= STRIPS; strip += LANES)
        store(earliest + strip, (vector){0} + links.count);
    for (size_t end = links.count, listed = end; end > 0;) {
        const size_t first = end > LINK_BLOCK ? end - LINK_BLOCK : 0;
        const uint32_t from = digis[first].time - MIN(digis[first].time, links.window);
        /* In steps of a quarter block, so that the loops' ends are easier to foresee. */
        while (listed > 0 && digis[listed - 1].time >= from) {
            const size_t step = listed >= LINK_BLOCK / 4 ? LINK_BLOCK / 4 : 1;
#pragma GCC unroll 8
            for (size_t i = 0; i < step; i++) {
                uint32_t *entry = &earliest[strip_of(digis[--listed].code)];
                links.next_on_strip[listed] = *entry;
                *entry = (uint32_t)listed;
            }
        }
#pragma GCC unroll 8
        for (size_t i = first; i < end; i++) {
            const uint32_t other = earliest[(size_t)strip_of(digis[i].code) + 1];
            links.successors[i] = other;
            links.delays[i] = digis[other].time - digis[i].time;
        }
        end = first;
    }
}

KERNEL void pass_early_digis(const struct links *links, size_t i)
{
    const int64_t opening = (int64_t)links->digis[i].time - links->window;
    uint32_t other = links->successors[i];
    while (links->digis[other].time < opening)
        other = links->next_on_strip[other];
    links->successors[i] = other;
    links->delays[i] = links->digis[other].time - links->digis[i].time;
}

/* Mends the guesses that are too early, and takes back those that are too late. Lists the
 * successors that remain, and returns their number. */
KERNEL size_t settle_successors(const struct links links, uint32_t *list)
{
    const vector none = (vector){0} + links.count;
    size_t listed = 0;
    store(links.successors + links.count, none);
    store(links.delays + links.count, (vector){0});
    for (size_t first = 0; first < links.count; first += LANES) {
        vector others = load(links.successors + first), delays = load(links.delays + first);
        const unsigned early = signs(delays + links.window) & below(others, links.count);
        if (__builtin_expect(early != 0, 0)) {
            for (unsigned left = early; left; left &= left - 1)
                pass_early_digis(&links, first + (size_t)__builtin_ctz(left));
            others = load(links.successors + first);
            delays = load(links.delays + first);
        }
        const vector is_near = (vector)(delays + links.window <= 2 * links.window);
        others = (others & is_near) | (none & ~is_near);
        store(links.successors + first, others);
        const unsigned mask = below(others, links.count);
        store(list + listed, pick(others, lanes_of(mask)));
        listed += (size_t)__builtin_popcount(mask);
    }
    return listed;
}

/* Replaces a list of successors by one of all other digis. */
KERNEL uint32_t list_others(uint32_t *list, size_t listed, uint32_t count, uint8_t *flags)
{
    memset(flags, 0, count);
    memset(flags + count, UINT8_MAX, LANES);
#pragma GCC unroll 4
    for (size_t i = 0; i < listed; i++)
        flags[list[i]] = UINT8_MAX;
    listed = 0;
    for (size_t first = 0; first < count; first += LANES) {
        const unsigned mask = clear_flags(flags + first);
        store(list + listed, lanes_of(mask) + (uint32_t)first);
        listed += (size_t)__builtin_popcount(mask);
    }
    return (uint32_t)listed;
}

/* Gives each digi's successor in SUCCESSORS, and in HEADS the digis that start a cluster. Returns
 * their number, or -1. Behind the digis it puts one with NO_ADC, which is the successor of itself
 * and of all that have none. */
STEP int64_t link_digis(const struct piece_work *work, struct strip_digi *digis, uint32_t count)
{
    const int32_t window = work->finder->parameters.model.link_window;
    const struct links links = {
        .digis = digis,
        .count = count,
        .window = (uint32_t)window,
        .next_on_strip = scratch_for(work, NEXT_ON_STRIP, count, sizeof *links.next_on_strip),
        .successors = scratch_for(work, SUCCESSORS, count, sizeof *links.successors),
        .delays = scratch_for(work, DELAYS, count, sizeof *links.delays),
    };
    uint8_t *flags = scratch_for(work, IS_SUCCESSOR, count, sizeof *flags);
    uint32_t *heads = scratch_for(work, HEADS, count, sizeof *heads);
    if (!links.next_on_strip || !links.successors || !links.delays || !flags || !heads)
        return -1;
    digis[count] = (struct strip_digi){UINT32_MAX, digi_code(0, NO_ADC)};
    if (window < 0) {
        for (size_t i = 0; i <= count; i++)
            links.successors[i] = count;
        return list_others(heads, 0, count, flags);
    }
    guess_successors(links);
    return list_others(heads, settle_successors(links, heads), count, flags);
}
