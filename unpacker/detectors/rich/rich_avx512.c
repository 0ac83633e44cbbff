#include "unpacker/detectors/rich/rich.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define DECODER rich_decode_avx512
#include "unpacker/detectors/rich/rich_vector.h"
#endif
