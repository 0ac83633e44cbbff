/* What TOF and BMON share in synthetic archives. A link has two boards of five FEBs. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_GET4_SYNTH_H
#define CBM_UNPACKER_DETECTORS_WORDS_GET4_SYNTH_H

#include "unpacker/core/simulation.h"
#include "unpacker/detectors/words/get4.h"

enum {
    GET4_SYNTH_BOARD_FEBS = 5,
    GET4_SYNTH_BOARD_CHANNELS = GET4_SYNTH_BOARD_FEBS * GET4_FEB_CHANNELS,
    GET4_SYNTH_HIT_WORDS = 2, /* at most */
};

/* Chooses the channels that a hit fires, each as 4 * e-link + the chip's channel. Returns their
 * number. */
typedef size_t get4_channel_chooser(struct random *random, uint32_t channels[GET4_SYNTH_HIT_WORDS]);

size_t get4_most_bytes(const void *state, const struct encoding *encoding);
void get4_encode(struct encoding *encoding, get4_channel_chooser *choose_channels);

/* Writes the keys that both readout files have. Link n is module n, and its two boards are of that
 * type, and have rpcSide 0 and 1. */
void get4_write_readout(FILE *out, const struct simulation *simulation, int board_type);

#endif
