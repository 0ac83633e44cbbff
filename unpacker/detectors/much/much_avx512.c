#include "unpacker/detectors/much/much.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx512.h"

#define DECODER much_decode_avx512
#include "unpacker/detectors/much/much_vector.h"
#endif
