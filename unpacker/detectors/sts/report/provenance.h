/* What the digis of a report were made with, and how far their counts can be trusted. */
#ifndef CBM_UNPACKER_DETECTORS_STS_REPORT_PROVENANCE_H
#define CBM_UNPACKER_DETECTORS_STS_REPORT_PROVENANCE_H

#include "common/compute/json.h"
#include "unpacker/core/producer.h"

struct provenance {
    uint64_t run; /* 0 if it is not known; of a sum, that of its last input */
    enum rules rules;
    char readout[256], trigger[128];
    bool has_portable_febs; /* all rule sets give its FEBs the same numbers */
    bool verbatim, events_only, truncated;
    bool has_unknown_rules, has_unknown_mode, has_unknown_mask;
    bool has_mixed_settings; /* of a sum; the others are then those of its first input */
    bool has_sampled_maps;
    uint64_t inferred_digis; /* what the weights of a sample have added to the channels */
};

/* From the header of a histogram file or the description of a digi file. Takes NULL. */
struct provenance provenance_from_json(const json_t *object);
/* NULL if memory is short. */
json_t *provenance_to_json(const struct provenance *provenance);

/* Whether the digis are known to include the overlap and the pulser's hits. */
bool provenance_has_overlap(const struct provenance *provenance);

/* Fails unless both number their channels alike. */
int provenance_add(struct provenance *sum, const struct provenance *more, struct error *error);

#endif
