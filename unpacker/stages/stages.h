/* A stage is a producer that makes tables from those of earlier producers. core/backend.h says how
 * it gets them: batch by batch, as whole timeslices, or on the device. */
#ifndef CBM_UNPACKER_STAGES_STAGES_H
#define CBM_UNPACKER_STAGES_STAGES_H

#include "unpacker/core/producer.h"

/* In the order in which they run. The list ends with NULL. */
extern const struct producer *const stages[];

#endif
