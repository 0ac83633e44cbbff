/* TRD2D in synthetic archives: part of one module on two links, in the format of 2024. Each hit has
 * a charge on both sides of its pad, and so gives one digi. */
#include "unpacker/core/simulation.h"
#include "unpacker/detectors/trd2d/trd2d_hits.h"

enum {
    LINKS = 2,
    FASPS = 9, /* of a link */
    LINK_CHANNELS = FASPS * TRD2D_CHANNELS,
    MODULE_ID = 5,
    TIME_OFFSET = -200,
    EPOCH_NS = EPOCH_CLOCKS * 25 / 2,
    LOWEST_CHARGE = 200,
};

static const uint16_t equipment[LINKS] = {0xa000, 0xa001};

static void write_readout(FILE *out, const void *state)
{
    (void)state;
    fprintf(out, "timeOffset: %d\nreadoutMap:\n", TIME_OFFSET);
    for (int link = 0; link < LINKS; link++)
        fprintf(out, "  0x%04x: {moduleId: %d, fiberId: %d}\n", equipment[link], MODULE_ID, link);
    fputs("channelMap:\n", out);
    for (int number = 0; number < LINKS * LINK_CHANNELS; number++) {
        if (number % LINK_CHANNELS == 0)
            fprintf(out, "  0x%04x:\n", equipment[number / LINK_CHANNELS]);
        if (number % TRD2D_CHANNELS == 0)
            fprintf(out, "    %d:\n", number / TRD2D_CHANNELS);
        fprintf(out, "      - {address: %d, mask: false, toff: 0, thres: 0}\n",
                number % 2 ? number : -number);
    }
}

static void write_calibration(FILE *out, const void *state)
{
    (void)state;
    fprintf(out, "sCalib: 900\ncalibMap:\n  %d:\n", MODULE_ID);
    for (int number = 0; number < TRD2D_MODULE_CHANNELS; number++)
        fputs("    - {mask: false, toff: 0, bline: 0, gainfee: 1, "
              "noise: {delay: 0, window: 0, dnoise: 0, snoise: 0}}\n",
              out);
}

static size_t most_bytes(const void *state, const struct encoding *encoding)
{
    (void)state;
    return sizeof(uint32_t) * (2 * encoding->hit_count + encoding->duration / EPOCH_NS);
}

static void put_hit(struct encoding *encoding, const struct simulated_hit *hit)
{
    const struct trd2d_layout at = trd2d_layout(false);
    struct random random = {hit->bits};
    uint32_t tilt = encoding->link * LINK_CHANNELS + 2 * random_below(&random, LINK_CHANNELS / 2);
    uint32_t label = (uint32_t)((hit->time - encoding->start) % EPOCH_NS * 2 / 25);
    for (uint32_t channel = tilt; channel <= tilt + 1; channel++) {
        uint32_t most = 1 + random_below(&random, TRD2D_CHARGES - LOWEST_CHARGE);
        uint32_t value = LOWEST_CHARGE + random_below(&random, most);
        uint32_t word =
            channel << at.channel_shift | label << at.label_shift | ((4 * value + 2) ^ 8192);
        encoding_put(encoding, &word, sizeof word);
    }
    encoding->digis++;
}

static void encode(const void *state, struct encoding *encoding)
{
    (void)state;
    const struct simulated_hit *hit = encoding->hits, *end = hit + encoding->hit_count;
    const uint32_t epoch_word = UINT32_C(1) << trd2d_layout(false).epoch_bit;
    for (uint64_t ns = EPOCH_NS; ns <= encoding->duration; ns += EPOCH_NS) {
        for (; hit < end && hit->time < encoding->start + ns; hit++)
            put_hit(encoding, hit);
        encoding_put(encoding, &epoch_word, sizeof epoch_word);
    }
}

const struct simulation trd2d_simulation = {
    .files = {{.spec = &trd2d_readout_file, .write = write_readout},
              {.spec = &trd2d_calibration_file, .write = write_calibration}},
    .equipment = equipment,
    .link_count = LINKS,
    .collision_hits = 5,
    .noise_percent = 10,
    .delay = TIME_OFFSET,
    .most_bytes = most_bytes,
    .encode = encode,
};
