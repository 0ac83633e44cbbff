#include "unpacker/stages/sts_hits/sts_hits.h"

ABSENT_CUDA_BACKEND(sts_hits_cuda_create)
