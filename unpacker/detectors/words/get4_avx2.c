#include "unpacker/detectors/words/get4.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

#define DECODER get4_decode_avx2
#include "unpacker/detectors/words/get4_vector.h"
#endif
