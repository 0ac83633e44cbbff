/* The counters as JSON. */
#ifndef CBM_UNPACKER_CORE_JSON_H
#define CBM_UNPACKER_CORE_JSON_H

#include "common/compute/json.h"
#include "unpacker/detectors/sts/rules/counters.h"

void json_add_counters(json_t *object, const struct counters *counters);

#endif
