#include "unpacker/detectors/detectors.h"

/* A row declares the producer that its folder defines, and lists it. */
#define DETECTORS(ROW) ROW(sts) ROW(bmon) ROW(tof) ROW(much) ROW(trd) ROW(trd2d) ROW(rich)

#define DECLARE(name) extern const struct producer name##_producer;
#define LIST(name) &name##_producer,

DETECTORS(DECLARE)
const struct producer *const detectors[] = {DETECTORS(LIST) NULL};
