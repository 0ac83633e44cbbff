/* Draws the hits of one link: those of the beam's collisions, and noise. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_HITS_H
#define CBM_UNPACKER_TOOLS_SYNTH_HITS_H

#include "unpacker/core/simulation.h"

/* Gives the encoding its hits, which live in `storage` until the next call. */
int draw_hits(const struct simulator *simulator, struct encoding *encoding, struct buffer *storage,
              struct error *error);

#endif
