/* TRD_FORMAT_SAMPLES. The low halves of a microslice's words are one stream of frames, and the high
 * halves another. A hit is a message of several frames: START, some DATA, and END. */
#ifndef CBM_UNPACKER_DETECTORS_TRD_TRD_FRAMES_H
#define CBM_UNPACKER_DETECTORS_TRD_TRD_FRAMES_H

#include "unpacker/detectors/trd/trd.h"

#include <string.h>

enum {
    FRAME_ELINK = 0x3f << 24,
    FRAME_PAYLOAD = 0xffffff,

    /* A frame is of a type if its bits under the mask are these. */
    START_MASK = 0xe00000,
    START_BITS = 0x200000,
    DATA_MASK = 0xc00000,
    DATA_BITS = 0x400000,
    END_MASK = 0xf00000,
    END_BITS = 0x100000,
    EPOCH_MASK = 0xc00000,
    EPOCH_BITS = 0xc00000,
    INFO_MASK = 0x0c0000, /* any of these, in a frame of no other type */

    /* The lowest bits of a message's frames hold its samples. */
    START_WIDTH = 6,
    DATA_WIDTH = 22,
    END_WIDTH = 18,
    SAMPLE_WIDTH = 9,
    MOST_DATA_FRAMES = 12,

    PERIOD_CLOCKS = 256, /* of 62.5 ns */
};

#define IS_FRAME(type, frame) (((frame)&type##_MASK) == type##_BITS)

struct trd_stream {
    const struct trd *trd;
    struct decoding *decoding;
    const uint8_t *next, *end; /* frames lie 8 bytes apart */
    int64_t first_clock;       /* of the microslice, since the start of the timeslice */
    uint8_t period;
    int last_epoch; /* -1 before the first */
};

/* Past the end it is padding, which belongs to no message. */
static inline uint32_t frame_ahead(const struct trd_stream *stream, size_t ahead)
{
    uint32_t frame = 0;
    if (8 * ahead < (size_t)(stream->end - stream->next))
        memcpy(&frame, stream->next + 8 * ahead, sizeof frame);
    return frame;
}

/* Of the message whose START is next. */
static inline unsigned count_data_frames(const struct trd_stream *stream)
{
    unsigned count = 0;
    while (count < MOST_DATA_FRAMES && IS_FRAME(DATA, frame_ahead(stream, 1 + count)))
        count++;
    return count;
}

/* The samples that a message has before its END. */
static inline int fewest_samples(unsigned data_frames)
{
    return (int)(START_WIDTH + DATA_WIDTH * data_frames) / SAMPLE_WIDTH;
}

/* An END tells their number modulo 4. */
static inline int stated_samples(unsigned data_frames, uint32_t end)
{
    int most = (int)(START_WIDTH + DATA_WIDTH * data_frames + END_WIDTH) / SAMPLE_WIDTH;
    int count = most - ((most - (int)(end >> END_WIDTH & 3)) & 3);
    return count < 0 ? 0 : count;
}

/* The charge is the highest sample from the second up to this one, less the first. */
static inline int last_peak_sample(int samples)
{
    return samples <= 8 ? samples - 1 : 6;
}

static inline const struct trd_route *start_route(const struct trd_link *link, uint32_t start)
{
    return &link->routes[start >> 24 & 0x3f][start >> 17 & 0xf];
}

/* Twice the time of a message in ns, before any offset. */
static inline int64_t start_half_ns(const struct trd_stream *stream, uint32_t start)
{
    return 125 * (stream->first_clock + PERIOD_CLOCKS * stream->period + (start >> 9 & 0xff));
}

static inline uint8_t start_trigger(uint32_t start)
{
    return trd_trigger(start >> 6 & 3, start >> 8 & 1);
}

/* Takes the next message or frame, or several. Returns false if the microslice ends there. */
typedef bool trd_step(struct trd_stream *stream);

trd_step trd_reference_step, trd_step_avx2;

/* Decodes both streams of a microslice that begins at `start`. */
void trd_decode_samples(const struct trd *trd, struct decoding *decoding, uint32_t start,
                        trd_step *step);

#endif
