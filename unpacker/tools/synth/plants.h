/* Faults and collisions that are put into a synthetic archive on purpose. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_PLANTS_H
#define CBM_UNPACKER_TOOLS_SYNTH_PLANTS_H

#include "unpacker/detectors/sts/rules/cabling.h"
#include "unpacker/tools/synth/shape.h"

enum {
    MAX_PLANTED_FAULTS = 1024,
    MAX_COLLISION_DIGIS = 10000,
};

enum fault_kind {
    FAULT_DEAD_ASIC,
    FAULT_NOISY_CHANNEL,
    FAULT_KINDS
};

struct planted_fault {
    enum fault_kind kind;
    uint32_t address, number;    /* the ASIC or the channel, as digis and reports count them */
    size_t link;                 /* position in the cabling */
    uint8_t elink, asic_channel; /* the latter for a noisy channel */
};

/* {0} plants nothing. */
struct plants {
    struct planted_fault faults[MAX_PLANTED_FAULTS];
    size_t fault_count;
    bool has_collisions; /* they replace the random ones of the shape */
    uint32_t collisions; /* in each timeslice */
    uint32_t collision_digis;
};

/* `list` is ADDRESS:NUMBER,... The error leaves out the option's name. */
int plants_add_faults(struct plants *plants, enum fault_kind kind, const char *list,
                      const struct cabling *cabling, struct error *error);

/* Bit n tells whether e-link n of that link leads to an ASIC that works. */
uint64_t plants_live_elinks(const struct plants *plants, const struct cabling *cabling,
                            size_t link);

/* An epoch has one at most. The first microslice of a timeslice has none, as it is stored twice. */
static inline uint32_t most_collisions(const struct synth_shape *shape)
{
    return (shape->core_microslices - 1) * shape->microslice_epochs;
}

/* How many lie before that epoch of their timeslice. */
uint32_t plants_collisions_before(const struct plants *plants, const struct synth_shape *shape,
                                  uint32_t epoch);

#endif
