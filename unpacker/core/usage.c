#include "unpacker/core/usage.h"

const char *const step_names[STEP_KINDS] = {"read", "decode", "sort", "hits", "trigger", "write"};
