#include "unpacker/detectors/trd2d/trd2d.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define DECODER trd2d_decode_avx512
#include "unpacker/detectors/trd2d/trd2d_vector.h"
#endif
