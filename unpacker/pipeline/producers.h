/* The detectors and the stages as one list. */
#ifndef CBM_UNPACKER_PIPELINE_PRODUCERS_H
#define CBM_UNPACKER_PIPELINE_PRODUCERS_H

#include "unpacker/core/producer.h"

/* The detectors come first. Returns NULL past the end. */
const struct producer *producer_at(size_t index);

/* These ignore letter case, and give NULL if there is none. */
const struct producer *producer_named(const char *name);
const struct table_spec *table_spec_named(const char *name);

#endif
