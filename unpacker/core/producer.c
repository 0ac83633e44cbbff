#include "unpacker/core/producer.h"

const char *const rules_names[] = {"plain", "production", "cbmreco", NULL};
