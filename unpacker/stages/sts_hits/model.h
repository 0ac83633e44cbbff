/* What the hit finder knows of the detector, in the form that its formulas use. The structs hold no
 * pointers, so a device can take them as they are. Lengths are in cm, times in ns, and charges in
 * electrons. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_MODEL_H
#define CBM_UNPACKER_STAGES_STS_HITS_MODEL_H

#include "unpacker/detectors/sts/rules/word.h"

enum {
    STRIPS = MODULE_CHANNELS / 2, /* of a side, and so the size of the largest cluster */
    /* No hit's clusters are more standard deviations apart, whatever the cuts allow. */
    CEILING_SIGMAS = 4,
};

enum side {
    FRONT, /* the n side, with the lower channels */
    BACK,
    SIDES
};

/* CbmRoot has a formula for each. */
enum stereo_form {
    STRAIGHT_FRONT,
    STRAIGHT_BACK,
    BOTH_SLANTED,
    PARALLEL, /* the strips do not cross, so there are no hits */
};

struct sensor {
    enum stereo_form form;
    float width, height, pitch;
    float lorentz_shift[SIDES], tangent[SIDES], cosine[SIDES];
    float slope;           /* the difference of the tangents, in which a straight side has 0 */
    float variance_factor; /* 1 / slope^2, for BOTH_SLANTED */
    float rotation[9], translation[3];
};

struct hit_cuts {
    float digi_ns, digi_sigmas; /* of each pair the first counts, if it is above 0 */
    float cluster_ns, cluster_sigmas;
    float charge_difference;
    bool compares_charges;
};

/* The part that all sensors share. */
struct hit_model {
    float charge[ADC_VALUES], charge_variance[ADC_VALUES];
    float time_error[STRIPS + 1]; /* by a cluster's size; it falls as that grows */
    struct hit_cuts cuts;
    /* The largest differences of time between linked digis, and between the clusters of any hit.
     * With -1 there are no links, or no hits. */
    int32_t link_window, pair_window;
    bool rounds_times; /* in single precision, as CbmRoot does */
};

/* How far a time of a cluster or a hit can be from the true mean. A sum of n times near t loses up
 * to n * n * t / 2^25 in single precision. */
static inline int64_t time_rounding(const struct hit_model *model, int64_t latest)
{
    return 1 + (model->rounds_times ? 1 + ((STRIPS + 8) * latest >> 25) : 0);
}

/* The clusters and hits of a time window depend on no digi that is further from it. A cluster's
 * digis lie within STRIPS / 2 links of their mean, and whether one starts a cluster depends on
 * those within two links of it. */
static inline int64_t window_margin(const struct hit_model *model, int64_t rounding)
{
    int64_t link = model->link_window > 0 ? model->link_window : 0;
    int64_t pair = model->pair_window > 0 ? model->pair_window : 0;
    return (STRIPS / 2 + 2) * link + pair + 2 * rounding + 1;
}

#endif
