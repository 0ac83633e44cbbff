#include "unpacker/stages/stages.h"

/* A row declares the producer that its folder defines, and lists it. */
#define STAGES(ROW) ROW(sts_hits) ROW(events) ROW(event_hits)

#define DECLARE(name) extern const struct producer name##_producer;
#define LIST(name) &name##_producer,

STAGES(DECLARE)
const struct producer *const stages[] = {STAGES(LIST) NULL};
