#include "unpacker/detectors/much/much.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

#define DECODER much_decode_avx2
#include "unpacker/detectors/much/much_vector.h"
#endif
