/* MUCH in synthetic archives: three chambers of 48 by 24 pads, with a link each. */
#include "unpacker/core/simulation.h"
#include "unpacker/detectors/much/much.h"

enum {
    LINKS = 3,
    PADS_PER_SECTOR = 48,
    TIME_OFFSET = -900,
    /* A link merges the queues of its chips, so a hit can overtake some earlier ones. */
    MOST_OVERTAKEN = 7,
};

static const uint16_t equipment[LINKS] = {0x2001, 0x2002, 0x2003};

static void write_readout(FILE *out, const void *state)
{
    (void)state;
    fprintf(out, "timeOffset: %d\nmasked: []\nelink2Feb: [", TIME_OFFSET);
    for (unsigned elink = 0; elink < MUCH_ELINKS; elink++)
        fprintf(out, "%s%u", elink > 0 ? ", " : "", elink % MUCH_FEBS);
    fputs("]\nlinks:\n", out);
    for (unsigned link = 0; link < LINKS; link++) {
        fprintf(out, "  - equipmentId: 0x%04x\n    febs:\n", equipment[link]);
        for (unsigned pad = 0; pad < MUCH_LINK_CHANNELS; pad++)
            fprintf(out, "%s0x%x%s", pad % ASIC_CHANNELS == 0 ? "      - [" : ", ",
                    much_address(link, pad % PADS_PER_SECTOR, pad / PADS_PER_SECTOR),
                    (pad + 1) % ASIC_CHANNELS == 0 ? "]\n" : "");
    }
}

static size_t most_bytes(const void *state, const struct encoding *encoding)
{
    (void)state;
    return sizeof(uint32_t) * (encoding->hit_count + encoding->duration / EPOCH_NS + 2);
}

static void put(struct encoding *encoding, uint32_t word)
{
    encoding_put(encoding, &word, sizeof word);
}

/* `earlier` hits of this epoch are there already. */
static void put_hit(struct encoding *encoding, const struct simulated_hit *hit, size_t earlier)
{
    struct random random = {hit->bits};
    uint32_t elink = random_below(&random, MUCH_ELINKS);
    uint32_t channel = random_below(&random, ASIC_CHANNELS);
    uint32_t adc = 1 + random_below(&random, 1 + random_below(&random, ADC_VALUES - 1));
    uint32_t word = word_make_hit(elink, channel, adc,
                                  (uint32_t)(hit->time % EPOCH_NS * EPOCH_CLOCKS / EPOCH_NS));
    size_t overtaken = random_below(&random, MOST_OVERTAKEN + 1);
    size_t moved = sizeof word * (overtaken < earlier ? overtaken : earlier);
    uint8_t *place = encoding->content + encoding->size - moved;
    memmove(place + sizeof word, place, moved);
    memcpy(place, &word, sizeof word);
    encoding->size += sizeof word;
    encoding->digis++;
}

static void encode(const void *state, struct encoding *encoding)
{
    (void)state;
    const struct simulated_hit *hit = encoding->hits, *end = hit + encoding->hit_count;
    put(encoding, word_make(WORD_EPOCH, (uint32_t)encoding->number));
    for (uint64_t ns = 0; ns < encoding->duration; ns += EPOCH_NS) {
        uint64_t epoch = (encoding->start + ns) / EPOCH_NS;
        put(encoding, word_make(WORD_TS_MSB, (uint32_t)epoch));
        for (size_t earlier = 0; hit < end && hit->time / EPOCH_NS == epoch; hit++)
            put_hit(encoding, hit, earlier++);
    }
    put(encoding, word_make(WORD_END, 0));
}

const struct simulation much_simulation = {
    .files = {{.spec = &much_readout_file, .write = write_readout}},
    .equipment = equipment,
    .link_count = LINKS,
    .collision_hits = 8,
    .noise_percent = 30,
    .delay = TIME_OFFSET,
    .most_bytes = most_bytes,
    .encode = encode,
};
