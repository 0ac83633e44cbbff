#include "unpacker/detectors/trd/trd.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define DECODER trd_decode_avx512
#include "unpacker/detectors/trd/trd_vector.h"
#endif
