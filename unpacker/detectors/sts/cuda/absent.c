#include "unpacker/detectors/sts/sts.h"

ABSENT_CUDA_BACKEND(sts_cuda_create)
