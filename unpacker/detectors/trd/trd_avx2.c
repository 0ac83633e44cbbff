#include "unpacker/detectors/trd/trd.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

#define DECODER trd_decode_avx2
#include "unpacker/detectors/trd/trd_vector.h"
#endif
