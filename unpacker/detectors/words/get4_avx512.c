#include "unpacker/detectors/words/get4.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define DECODER get4_decode_avx512
#include "unpacker/detectors/words/get4_vector.h"
#endif
