/* TOF in synthetic archives: four modules of five counters, with a link each. */
#include "unpacker/detectors/tof/tof.h"
#include "unpacker/detectors/words/get4_synth.h"

static const uint16_t equipment[] = {0xabc0, 0xabc1, 0xabc2, 0xabc3};

static void write_rising_list(FILE *out, const char *key, unsigned count)
{
    fprintf(out, "%s: [0", key);
    for (unsigned i = 1; i < count; i++)
        fprintf(out, ", %u", i);
    fputs("]\n", out);
}

static void write_readout(FILE *out, const void *state)
{
    (void)state;
    get4_write_readout(out, &tof_simulation, 0);
    write_rising_list(out, "elink2Asic", GET4_SYNTH_BOARD_CHANNELS / GET4_CHANNELS);
    write_rising_list(out, "asic2PadI", GET4_FEB_CHANNELS);
}

/* Both ends of a strip. The board of side 0 counts the strips of a counter from the other end. */
static size_t choose_channels(struct random *random, uint32_t channels[GET4_SYNTH_HIT_WORDS])
{
    uint32_t strip = random_below(random, GET4_SYNTH_BOARD_CHANNELS);
    channels[0] = strip ^ (GET4_FEB_CHANNELS - 1);
    channels[1] = GET4_SYNTH_BOARD_CHANNELS + strip;
    return 2;
}

static void encode(const void *state, struct encoding *encoding)
{
    (void)state;
    get4_encode(encoding, choose_channels);
}

const struct simulation tof_simulation = {
    .files = {{.spec = &tof_readout_file, .write = write_readout}},
    .equipment = equipment,
    .link_count = sizeof equipment / sizeof *equipment,
    .collision_hits = 3,
    .noise_percent = 8,
    .delay = 40,
    .most_bytes = get4_most_bytes,
    .encode = encode,
};
