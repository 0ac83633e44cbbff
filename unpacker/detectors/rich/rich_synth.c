/* RICH in synthetic archives: eight boards on one link. */
#include "unpacker/core/simulation.h"
#include "unpacker/detectors/rich/rich_block.h"

#include <sys/param.h>

enum {
    BOARDS = 8,
    FIRST_BOARD = 0x7000,
    TRIGGER_BOARD = 0xc000,
    TIME_OFFSET = 100,
    PACKET_HITS = 128,
    PACKET_WORDS = 128, /* at most, without those of hits */
    HIT_WORDS = 4,
    INDEX_WORDS = 2,
};

static const uint16_t equipment[] = {0x3001};

static void write_board(FILE *out, unsigned id)
{
    fprintf(out, "      0x%04x: [0", id);
    for (unsigned channel = 1; channel <= RICH_CHANNELS; channel++)
        fprintf(out, ", %u.25", (id + channel) % 8);
    fputs("]\n", out);
}

static void write_readout(FILE *out, const void *state)
{
    (void)state;
    fprintf(out, "timeOffset: %d\nlinks:\n  - equipmentId: 0x%04x\n    boards:\n", TIME_OFFSET,
            equipment[0]);
    for (unsigned board = 0; board < BOARDS; board++)
        write_board(out, FIRST_BOARD + board);
    write_board(out, TRIGGER_BOARD);
}

static size_t most_bytes(const void *state, const struct encoding *encoding)
{
    (void)state;
    size_t packets = encoding->hit_count / PACKET_HITS + 1;
    return sizeof(uint32_t) *
           (HIT_WORDS * encoding->hit_count + PACKET_WORDS * packets + INDEX_WORDS);
}

static void put(struct encoding *encoding, uint32_t word)
{
    word = htobe32(word);
    encoding_put(encoding, &word, sizeof word);
}

static void put_64_bits(struct encoding *encoding, uint64_t number)
{
    put(encoding, (uint32_t)(number >> 32));
    put(encoding, (uint32_t)number);
}

/* Writes the number of words that follow the one at `head` into its upper half. */
static void close_part(struct encoding *encoding, size_t head)
{
    uint16_t words = htobe16((uint16_t)((encoding->size - head) / 4 - 1));
    memcpy(encoding->content + head, &words, sizeof words);
}

/* The boards' clocks start with the packet. Gives the edge's epoch too, unless that is `*epoch`. */
static void put_edge(struct encoding *encoding, uint32_t *epoch, uint32_t channel, uint64_t ns,
                     bool is_rising)
{
    uint64_t clocks = (ns + 4) / 5, epoch_clocks = RICH_EPOCH_NS / 5;
    if (clocks / epoch_clocks != *epoch) {
        *epoch = (uint32_t)(clocks / epoch_clocks);
        put(encoding, RICH_EPOCH << RICH_TYPE_SHIFT | *epoch);
    }
    uint32_t fine = (uint32_t)(5 * clocks - ns) * 200;
    put(encoding, (uint32_t)RICH_EDGE << RICH_TYPE_SHIFT | channel << RICH_CHANNEL_SHIFT |
                      fine << RICH_FINE_SHIFT | (is_rising ? RICH_RISING : 0) |
                      (uint32_t)(clocks % epoch_clocks));
}

static void put_block(struct encoding *encoding, uint32_t id, const struct simulated_hit *hits,
                      size_t count, uint64_t packet_start)
{
    size_t head = encoding->size;
    uint32_t epoch = UINT32_MAX;
    put(encoding, id);
    if (id == TRIGGER_BOARD)
        put(encoding, 0);
    put(encoding, RICH_HEADER << RICH_TYPE_SHIFT);
    put_edge(encoding, &epoch, 0, 0, true);
    for (const struct simulated_hit *hit = hits; hit < hits + count; hit++) {
        struct random random = {hit->bits};
        if (FIRST_BOARD + random_below(&random, BOARDS) != id)
            continue;
        uint32_t channel = 1 + random_below(&random, RICH_CHANNELS);
        uint64_t rise = hit->time - packet_start, fall = rise + 15 + random_below(&random, 15);
        put_edge(encoding, &epoch, channel, rise, true);
        put_edge(encoding, &epoch, channel, fall, false);
        encoding->digis++;
    }
    put(encoding, RICH_TRAILER);
    close_part(encoding, head);
}

static void put_packet(struct encoding *encoding, const struct simulated_hit *hits, size_t count,
                       uint64_t start)
{
    put_64_bits(encoding, start / RICH_CLOCK_NS + 1); /* 0 would mean that there is none */
    for (size_t i = 0; i < RICH_UNUSED_HEAD_WORDS; i++)
        put(encoding, 0);
    for (size_t i = 0; i <= RICH_REFERENCES; i++)
        put_edge(encoding, &(uint32_t){UINT32_MAX}, 0, 0, true);
    put(encoding, 0);
    size_t head = encoding->size;
    put(encoding, 0);
    for (uint32_t board = 0; board < BOARDS; board++)
        put_block(encoding, FIRST_BOARD + board, hits, count, start);
    put_block(encoding, TRIGGER_BOARD, hits, count, start);
    close_part(encoding, head);
    put(encoding, RICH_AFTER_BLOCKS);
    put(encoding, RICH_PACKET_END);
}

static void encode(const void *state, struct encoding *encoding)
{
    (void)state;
    for (size_t first = 0; first < encoding->hit_count; first += PACKET_HITS) {
        const struct simulated_hit *hits = encoding->hits + first;
        /* The first packet marks the start of the microslice. */
        uint64_t start = first == 0 ? encoding->start : hits->time - hits->time % RICH_CLOCK_NS;
        put_packet(encoding, hits, MIN(encoding->hit_count - first, PACKET_HITS), start);
    }
    put_64_bits(encoding, encoding->start);
}

const struct simulation rich_simulation = {
    .files = {{.spec = &rich_readout_file, .write = write_readout}},
    .equipment = equipment,
    .link_count = 1,
    .collision_hits = 10,
    .noise_percent = 10,
    .delay = TIME_OFFSET,
    .most_bytes = most_bytes,
    .encode = encode,
};
