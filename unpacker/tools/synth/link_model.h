/* Makes the words that one STS link sends: noise, collisions, dummies and time stamps. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_LINK_MODEL_H
#define CBM_UNPACKER_TOOLS_SYNTH_LINK_MODEL_H

#include "unpacker/detectors/sts/rules/cabling.h"
#include "unpacker/tools/synth/plants.h"
#include "unpacker/tools/synth/random.h"
#include "unpacker/tools/synth/shape.h"

/* The start of microslice 0 in Unix ns: a day of the beam time in June 2022. */
#define SYNTH_START UINT64_C(1655500000000000000)

enum {
    LINK_MODEL_CHOICES = 1024
};

struct link_model {
    const struct synth_shape *shape;
    const struct plants *plants;
    size_t position;
    uint32_t live_asics, noisy_channels;
    uint32_t collision_digis; /* its share of a planted collision, which the caller sets */
    struct random beam;       /* the same for all links */
    struct random own;
    uint64_t pulser_elinks; /* one bit each */
    bool has_sensor;        /* a live ASIC that is no pulser */
    uint32_t load_percent;  /* this link's share of the shape's rates */
    /* A hit takes a random entry of each; values are repeated according to their weight. */
    uint8_t elinks[LINK_MODEL_CHOICES], adcs[LINK_MODEL_CHOICES];
};

/* `position` is that of the link in `cabling`. */
void link_model_init(struct link_model *model, const struct synth_shape *shape,
                     const struct plants *plants, const struct cabling *cabling, size_t position,
                     uint64_t seed);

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
