#include "unpacker/detectors/words/get4_synth.h"

enum {
    EPOCH_STAMPS = 458752,
    SPREAD_STAMPS = 18, /* 1 ns */
};

size_t get4_most_bytes(const void *state, const struct encoding *encoding)
{
    (void)state;
    return sizeof(uint64_t) *
           (GET4_SYNTH_HIT_WORDS * encoding->hit_count + encoding->duration / GET4_EPOCH_NS + 1);
}

static void put(struct encoding *encoding, uint64_t word)
{
    encoding_put(encoding, &word, sizeof word);
}

static void put_hit(struct encoding *encoding, const struct simulated_hit *hit,
                    get4_channel_chooser *choose_channels)
{
    struct random random = {hit->bits};
    uint32_t channels[GET4_SYNTH_HIT_WORDS];
    size_t count = choose_channels(&random, channels);
    for (size_t i = 0; i < count; i++) {
        uint64_t elink = channels[i] / GET4_CHANNELS, channel = channels[i] % GET4_CHANNELS;
        uint64_t stamp = hit->time % GET4_EPOCH_NS * EPOCH_STAMPS / GET4_EPOCH_NS +
                         random_below(&random, SPREAD_STAMPS);
        uint64_t tot = 5 + random_below(&random, 20);
        put(encoding, elink << GET4_CHIP_SHIFT | channel << GET4_CHANNEL_SHIFT |
                          stamp << GET4_STAMP_SHIFT | tot << GET4_TOT_SHIFT | GET4_HIT);
    }
    encoding->digis += count;
}

void get4_encode(struct encoding *encoding, get4_channel_chooser *choose_channels)
{
    const struct simulated_hit *hit = encoding->hits, *end = hit + encoding->hit_count;
    for (uint64_t ns = 0; ns < encoding->duration; ns += GET4_EPOCH_NS) {
        uint64_t epoch = (encoding->start + ns) / GET4_EPOCH_NS;
        put(encoding, (uint64_t)GET4_ALL_CHIPS << GET4_CHIP_SHIFT |
                          epoch % GET4_EPOCHS << GET4_EPOCH_SHIFT | GET4_EPOCH);
        for (; hit < end && hit->time / GET4_EPOCH_NS == epoch; hit++)
            put_hit(encoding, hit, choose_channels);
    }
    put(encoding, GET4_END);
}

void get4_write_readout(FILE *out, const struct simulation *simulation, int board_type)
{
    fprintf(out,
            "timeOffset: %d\nnFebsPerComponent: %d\nnAsicsPerFeb: %d\nnChannelsPerAsic: %d\n"
            "nCrobPerComponent: 2\neqIds:\n",
            simulation->delay, 2 * GET4_SYNTH_BOARD_FEBS, GET4_FEB_CHIPS, GET4_CHANNELS);
    for (size_t link = 0; link < simulation->link_count; link++)
        fprintf(out, "  - 0x%04x\n", simulation->equipment[link]);
    fputs("crobs:\n", out);
    for (size_t board = 0; board < 2 * simulation->link_count; board++)
        fprintf(out, "  - {moduleId: %zu, rpcType: %d, rpcSide: %zu, nRPC: %d, timeOffset: 0}\n",
                board / 2, board_type, board % 2, GET4_SYNTH_BOARD_FEBS);
}
