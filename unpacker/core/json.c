#include "unpacker/core/json.h"

void json_add_counters(json_t *object, const struct counters *counters)
{
    for (int i = 0; i < COUNTER_KINDS; i++)
        json_object_set_new(object, counter_specs[i].name, json_from_unsigned(counters->of[i]));
}
