/* Makes the words that one STS link sends: noise, collisions, dummies and time stamps. */
#ifndef CBM_UNPACKER_DETECTORS_STS_SYNTH_LINK_MODEL_H
#define CBM_UNPACKER_DETECTORS_STS_SYNTH_LINK_MODEL_H

#include "unpacker/core/beam.h"
#include "unpacker/detectors/sts/synth/faults.h"
#include "unpacker/detectors/sts/synth/tracks.h"

enum {
    LINK_MODEL_CHOICES = 1024
};

struct link_model {
    const struct beam *beam;
    const struct faults *faults;
    size_t position;
    uint32_t live_asics, noisy_channels;
    uint32_t collision_digis; /* its share of a planned collision, which the caller sets */
    /* It sets these too. With tracks, they make all hits of a collision. */
    const struct geometry *geometry;
    uint32_t tracks;
    const struct cabling_link *link;
    uint64_t live_elinks; /* one bit each */
    struct random own;
    uint64_t pulser_elinks; /* one bit each */
    bool has_sensor;        /* a live ASIC that is no pulser */
    uint32_t load_percent;  /* this link's share of the shape's rates */
    /* A hit takes a random entry of each; values are repeated according to their weight. */
    uint8_t elinks[LINK_MODEL_CHOICES], adcs[LINK_MODEL_CHOICES];
};

/* `position` is that of the link in `cabling`. */
void link_model_init(struct link_model *model, const struct beam *beam, const struct faults *faults,
                     const struct cabling *cabling, size_t position);

/* The most words that microslice `number` can have. */
size_t link_model_capacity(const struct link_model *model, uint64_t number);

/* What words give under the plain rules. */
struct hit_counts {
    uint64_t all, pulser;
};

/* Writes microslice `number`, counted through the archive, and returns its number of words.
 * Adds their hits to `hits`. The words do not depend on
 * earlier calls, so an overlap microslice comes out the same in both of its timeslices. */
size_t link_model_fill(const struct link_model *model, uint64_t number, uint32_t *words,
                       struct hit_counts *hits);

#endif
