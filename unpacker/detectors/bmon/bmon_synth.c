/* BMON in synthetic archives: one link with eight strips, one of which sees each collision. */
#include "unpacker/detectors/bmon/bmon.h"
#include "unpacker/detectors/words/get4_synth.h"

static const uint16_t equipment[] = {0xabf0};

static void write_readout(FILE *out, const void *state)
{
    (void)state;
    get4_write_readout(out, &bmon_simulation, BMON_BOARD_ALL_CHIPS);
}

static size_t choose_channels(struct random *random, uint32_t channels[GET4_SYNTH_HIT_WORDS])
{
    uint32_t board = random_below(random, 2), chip = random_below(random, BMON_CONNECTED_CHIPS);
    channels[0] = board * GET4_SYNTH_BOARD_CHANNELS + chip * GET4_CHANNELS;
    return 1;
}

static void encode(const void *state, struct encoding *encoding)
{
    (void)state;
    get4_encode(encoding, choose_channels);
}

const struct simulation bmon_simulation = {
    .files = {{.spec = &bmon_readout_file, .write = write_readout}},
    .equipment = equipment,
    .link_count = sizeof equipment / sizeof *equipment,
    .collision_hits = 1,
    .noise_percent = 8,
    .most_bytes = get4_most_bytes,
    .encode = encode,
};
