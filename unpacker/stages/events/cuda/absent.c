#include "unpacker/stages/events/events.h"

ABSENT_CUDA_BACKEND(events_cuda_create)
