/* The one body of the kernels. The file that includes it first defines
 *
 *   KERNELS, TARGET      the name of the table, and the attribute that selects the instructions
 *   LANES, vector        how many 32-bit numbers are handled at once, and their type
 *   load, store          between a vector and memory at any address
 *   signs                the top bit of each lane, as a bit mask
 *   route_of             the route of each word's e-link
 *   store_hits           the keys and payloads of the lanes in a mask, without gaps
 *   running_sums         the sum of each lane and those before it
 *   last_lane            that lane's value in all lanes
 */

/* How far ahead of its use a word is fetched: it then arrives while a window is being sorted. */
enum {
    PREFETCH_BYTES = 2048
};

/* A mask of the first `count` lanes, or of all. */
TARGET static inline unsigned first_lanes(size_t count)
{
    return (1U << (count < LANES ? count : LANES)) - 1;
}

TARGET static inline unsigned lanes_in(unsigned mask)
{
    return LANES == 1 ? mask : (unsigned)__builtin_popcount(mask);
}

TARGET static size_t find_epochs(const uint8_t *words, size_t count, uint32_t *positions)
{
    size_t found = 0;
    for (size_t block = 0; block < count; block += 64) {
        uint64_t marks = 0;
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < 64; lane += LANES) {
            vector word = load(words + 4 * (block + lane));
            marks |= (uint64_t)signs(word & ~(word << 1 | word << 2)) << lane;
        }
        if (count - block < 64)
            marks &= (UINT64_C(1) << (count - block)) - 1;
        /* Most blocks have no mark or one, and no branch could guess which. */
        positions[found] = (uint32_t)block + (uint32_t)__builtin_ctzll(marks | UINT64_C(1) << 63);
        found += marks != 0;
        for (marks &= marks - 1; marks; marks &= marks - 1)
            positions[found++] = (uint32_t)block + (uint32_t)__builtin_ctzll(marks);
    }
    return found;
}

/* Negative for a word that is no hit: an ADC of 0, less one, is negative too. */
TARGET static inline vector no_hit(vector word)
{
    return word | ((word >> WORD_ADC_SHIFT & (ADC_VALUES - 1)) - 1);
}

struct decoder {
    const struct link_table *table;
    uint32_t first_key;
    struct hit *out;
    vector unrouted; /* negative once a hit may have been dropped */
};

TARGET static inline void decode_words(struct decoder *decoder, const uint8_t *words,
                                       unsigned lanes)
{
    vector word = load(words), route = route_of(decoder->table, word);
    vector key = decoder->first_key | (word >> 1 & 0x1FF) | (word >> 21 & 0x200);
    unsigned kept = lanes & ~signs(no_hit(word) | route);
    store_hits(decoder->out, kept, key, route ^ (word >> WORD_ADC_SHIFT & PAYLOAD_FROM_WORD));
    decoder->out += lanes_in(kept);
    decoder->unrouted |= route & ~no_hit(word);
}

/* Good data have no such hits, so they are counted apart. Returns their number. */
TARGET static size_t count_unrouted(const uint8_t *words, size_t count,
                                    const struct link_table *table, uint64_t *counts)
{
    size_t all = 0, out_of_range = 0;
    for (size_t i = 0; i < count; i += LANES) {
        vector word = load(words + 4 * i), route = route_of(table, word);
        unsigned unrouted = first_lanes(count - i) & signs(route & ~no_hit(word));
        all += lanes_in(unrouted);
        out_of_range += lanes_in(unrouted & signs(route << 1));
    }
    counts[COUNT_ELINK_RANGE] += out_of_range;
    counts[COUNT_UNCONNECTED] += all - out_of_range;
    return all;
}

TARGET static inline struct hit *decode_run(const uint8_t *words, size_t count, uint32_t first_key,
                                            const struct link_table *table, struct hit *start,
                                            uint64_t *counts)
{
    struct decoder decoder = {.table = table, .first_key = first_key, .out = start};
    size_t done = 0;
    for (; count - done > LANES; done += LANES) {
        if (LANES > 1)
            __builtin_prefetch(words + 4 * done + PREFETCH_BYTES, 0, 2);
        decode_words(&decoder, words + 4 * done, first_lanes(LANES));
    }
    decode_words(&decoder, words + 4 * done, first_lanes(count - done));
    size_t kept = (size_t)(decoder.out - start);
    size_t unrouted = signs(decoder.unrouted) ? count_unrouted(words, count, table, counts) : 0;
    counts[COUNT_DIGIS] += kept;
    counts[COUNT_OTHER_WORDS] += count - kept - unrouted;
    return decoder.out;
}

/* Only the last valid epoch has clocks that come too late. */
static struct hit *drop_late_hits(struct hit *start, const struct hit *end, uint64_t *counts)
{
    struct hit *kept = start;
    for (const struct hit *hit = start; hit < end; hit++)
        if (hit->key % EPOCH_CLOCKS < LAST_EPOCH_CLOCKS)
            *kept++ = *hit;
    counts[COUNT_DIGIS] -= (uint64_t)(end - kept);
    counts[COUNT_TIME_OVERFLOW] += (uint64_t)(end - kept);
    return kept;
}

TARGET static size_t decode(const struct window *window, const struct link_table *tables,
                            struct hit *hits, struct counters *links)
{
    struct hit *out = hits;
    for (const struct run *run = window->runs; run < window->runs + window->run_count; run++) {
        struct hit *start = out;
        uint32_t first_key = (run->epoch - window->first_epoch) * EPOCH_CLOCKS;
        out = decode_run(window->raw + run->offset, run->count, first_key, &tables[run->link], out,
                         links[run->link].of);
        if (run->epoch == LAST_EPOCH)
            out = drop_late_hits(start, out, links[run->link].of);
    }
    return (size_t)(out - hits);
}

TARGET static void sum_up(uint32_t *numbers, size_t count)
{
    vector before = {0};
    for (size_t i = 0; i < count; i += LANES) {
        vector own = load(numbers + i), sums = running_sums(own);
        store(numbers + i, before + sums - own);
        before += last_lane(sums);
    }
}

TARGET static void append(const struct hit *hits, size_t count, uint32_t first_epoch,
                          struct digis *digis)
{
    uint32_t *time = digis->time + digis->count;
    uint16_t *channel = digis->channel + digis->count, *module = digis->module + digis->count;
    uint8_t *adc = digis->adc + digis->count;
    digis->count += count;
    /* Whole vectors of the narrowest column spare the loop its scalar end. */
    count = (count + 63) & ~(size_t)63;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint32_t key = hits[i].key, payload = hits[i].payload;
        time[i] = first_epoch * EPOCH_NS + 3 * key + (key + 4) / 8; /* clock_to_ns, for any key */
        module[i] = payload_module(payload);
        channel[i] = payload_channel(payload);
        adc[i] = payload_adc(payload);
    }
}

const struct kernels KERNELS = {find_epochs, decode, sum_up, append};
