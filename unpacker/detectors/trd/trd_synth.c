/* The TRD in synthetic archives: two modules with a link each, which send extracted features. */
#include "unpacker/core/simulation.h"
#include "unpacker/detectors/trd/trd.h"

enum {
    LINKS = 2,
    ELINKS = 24, /* two for each ASIC */
    STAMPS = 1 << 21,
};

static const uint16_t equipment[LINKS] = {0x5100, 0x5101};

static void write_readout(FILE *out, const void *state)
{
    (void)state;
    fputs("timeOffset: 0\nreadoutMap:\n", out);
    for (unsigned link = 0; link < LINKS; link++) {
        fprintf(out, "  0x%04x:\n    - [", equipment[link]);
        for (unsigned elink = 0; elink < ELINKS; elink++)
            fprintf(out, "%u%s", 21000 + link * TRD_ASIC_ADDRESSES_PER_MODULE + elink / 2,
                    elink + 1 < ELINKS ? ", " : "]\n");
    }
    fputs("channelMap:\n", out);
    for (unsigned link = 0; link < LINKS; link++) {
        fprintf(out, "  0x%04x:\n    -\n", equipment[link]);
        for (unsigned pad = 0; pad < ELINKS * TRD_CHANNELS; pad++)
            fprintf(out, "%s%u%s", pad % TRD_CHANNELS == 0 ? "      - [" : ", ", pad,
                    (pad + 1) % TRD_CHANNELS == 0 ? "]\n" : "");
    }
    fputs("elinkTimeOffset: {}\n", out);
}

static size_t most_bytes(const void *state, const struct encoding *encoding)
{
    (void)state;
    return sizeof(uint64_t) * encoding->hit_count;
}

static void encode(const void *state, struct encoding *encoding)
{
    (void)state;
    for (size_t i = 0; i < encoding->hit_count; i++) {
        struct random random = {encoding->hits[i].bits};
        uint64_t ticks = (encoding->hits[i].time - encoding->start) * 32 / 125;
        uint64_t stamp = (ticks + 15) / 16, fine = 16 * stamp - ticks;
        uint64_t kind = 1 + random_below(&random, 3);
        uint64_t channel = random_below(&random, ELINKS * TRD_CHANNELS);
        uint64_t charge = random_below(&random, 1 + random_below(&random, TRD_CHARGES));
        uint64_t word = kind << 62 | channel << 50 | charge << 41 | fine << 21 | stamp % STAMPS;
        encoding_put(encoding, &word, sizeof word);
    }
    encoding->digis = encoding->hit_count;
}

const struct simulation trd_simulation = {
    .files = {{.spec = &trd_readout_file, .write = write_readout}},
    .equipment = equipment,
    .link_count = LINKS,
    .collision_hits = 6,
    .noise_percent = 10,
    .most_bytes = most_bytes,
    .encode = encode,
};
