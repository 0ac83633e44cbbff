/* The two streams of digis that a batch carries. */
#ifndef CBM_UNPACKER_STREAMS_H
#define CBM_UNPACKER_STREAMS_H

#include "unpacker/core/digis.h"

enum digi_stream {
    STREAM_MAIN,
    STREAM_PULSER,
    STREAM_KINDS
};

/* A macro, so that the digis are as constant as their batch. */
#define BATCH_STREAM(batch, stream) ((stream) == STREAM_MAIN ? &(batch)->digis : &(batch)->pulser)

#endif
