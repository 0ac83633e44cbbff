/* The detectors and the stages as one list. */
#ifndef CBM_UNPACKER_PIPELINE_PRODUCERS_H
#define CBM_UNPACKER_PIPELINE_PRODUCERS_H

#include "unpacker/core/name_list.h"
#include "unpacker/core/producer.h"
#include "unpacker/source/systems.h"

/* The detectors come first. Returns NULL past the end. */
const struct producer *producer_at(size_t index);

/* These ignore letter case, and give NULL if there is none. */
const struct producer *producer_named(const char *name);
const struct table_spec *table_spec_named(const char *name);

/* Places in that list, as bits. */
typedef uint32_t producer_set;

/* From the value of --detectors, which may be NULL. */
int detectors_parse(producer_set *chosen, const char *text, struct error *error);
/* The reverse. */
struct name_list detectors_text(producer_set chosen);
struct system_set detectors_systems(producer_set chosen);

#endif
