/* The tuned decoder of TRD_FORMAT_SAMPLES. A link's messages nearly all have one shape, and come in
 * bursts between the epochs. One vector holds the first four frames of a message, and then its
 * eight samples, so wider vectors gain nothing. Whatever is unusual goes to the reference, one
 * message or frame at a time. */
#include "unpacker/detectors/trd/trd_frames.h"

#ifdef __x86_64__
#include "unpacker/detectors/words/vector_avx2.h"

enum {
    FRAMES = LANES / 2, /* of one stream in a vector, in its even lanes */
    SHAPE_OF_END = END_MASK | 3 << END_WIDTH,
};

/* What all messages have in common that are as long as the next one and have its samples. */
struct shape {
    size_t length;
    uint32_t end;
    vector mask, bits; /* of the first frames */
    vector to_top;     /* shifts their samples to the top of each lane */
    vector ignored;    /* all ones but in the upper halves of the samples that can be the peak */
};

TARGET static inline bool find_shape(const struct trd_stream *stream, struct shape *shape)
{
    unsigned data_frames = count_data_frames(stream);
    uint32_t end = frame_ahead(stream, data_frames + 1);
    int samples = stated_samples(data_frames, end);
    if (data_frames + 2 < FRAMES || !IS_FRAME(END, end) || samples < fewest_samples(data_frames))
        return false;
    bool is_short = data_frames + 2 == FRAMES;
    const vector sample_numbers = {UINT32_MAX, 1, 2, 3, 4, 5, 6, 7};
    *shape = (struct shape){
        .length = data_frames + 2,
        .end = end & SHAPE_OF_END,
        .mask = {START_MASK, 0, FRAME_ELINK | DATA_MASK, 0, FRAME_ELINK | DATA_MASK, 0,
                 FRAME_ELINK | (is_short ? SHAPE_OF_END : DATA_MASK)},
        .bits = {START_BITS, 0, DATA_BITS, 0, DATA_BITS, 0,
                 is_short ? end & SHAPE_OF_END : DATA_BITS},
        .to_top = {32 - START_WIDTH, 0, 32 - DATA_WIDTH, 0, 32 - DATA_WIDTH, 0,
                   32 - (is_short ? END_WIDTH : DATA_WIDTH)},
        .ignored = (vector)(sample_numbers > (uint32_t)last_peak_sample(samples)) | UINT16_MAX,
    };
    return true;
}

static inline uint32_t frame_at(const uint8_t *message, size_t number)
{
    uint32_t frame;
    memcpy(&frame, message + 8 * number, sizeof frame);
    return frame;
}

TARGET static inline bool has_shape(const uint8_t *message, const struct shape *shape,
                                    size_t length)
{
    uint32_t elink = frame_at(message, 0) & FRAME_ELINK;
    vector differs = load(message) ^ shape->bits ^ elink;
    if (!_mm256_testz_si256((__m256i)differs, (__m256i)shape->mask))
        return false;
    for (size_t i = FRAMES; i + 1 < length; i++)
        if ((frame_at(message, i) & (FRAME_ELINK | DATA_MASK)) != (elink | DATA_BITS))
            return false;
    return (frame_at(message, length - 1) & (FRAME_ELINK | SHAPE_OF_END)) == (elink | shape->end);
}

TARGET static inline uint16_t charge_of(const uint8_t *message, const struct shape *shape)
{
    /* Sample i is bits 9i to 9i + 8 of the frames, whose samples start at bits 0, 6, 28 and 50. */
    const vector first_frame = {0, 2, 2, 2, 4, 4, 6, 6}, bits_before = {0, 3, 12, 21, 8, 17, 4, 13};
    const vector bits_left = {6, 19, 10, 1, 14, 5, 18, 9};
    vector frames = load(message) << shape->to_top;
    vector samples =
        permute(frames, first_frame) << bits_before | permute(frames, first_frame + 2) >> bits_left;
    int baseline = (int)(samples[0] >> 25) - 256;

    /* The one horizontal instruction finds an unsigned minimum, so make them 255 - sample. */
    __m256i depths = (__m256i)((samples ^ INT32_MAX) | shape->ignored);
    __m128i least = _mm_minpos_epu16(
        _mm_min_epu16(_mm256_castsi256_si128(depths), _mm256_extracti128_si256(depths, 1)));
    int charge = 255 - ((uint16_t)_mm_cvtsi128_si32(least) >> (16 - SAMPLE_WIDTH)) - baseline;
    return (uint16_t)(charge < 0 ? 0 : charge);
}

/* Takes messages for as long as they have the shape and give an ordinary digi. */
TARGET __attribute__((always_inline)) static inline void
take_burst(struct trd_stream *stream, const struct shape *shape, size_t length)
{
    static const uint8_t triggers[] = {0, 0, 1, 0, 2, 2, 3, 2}; /* by multi-hit flag and kind */
    struct decoding *decoding = stream->decoding;
    const struct trd_link *link = &stream->trd->links[decoding->link];
    const int64_t period_half_ns = start_half_ns(stream, 0) - 2 * (int64_t)stream->trd->time_offset;
    const uint8_t *message = stream->next, *last = stream->end - 8 * length;
    struct trd_digi *digis = decoding->digis, *digi = digis + decoding->digi_count;
    for (; message <= last && has_shape(message, shape, length); message += 8 * length) {
        uint32_t start = frame_at(message, 0);
        const struct trd_route *route = start_route(link, start);
        uint64_t half_ns = (uint64_t)(period_half_ns + 125 * (start >> 9 & 0xff) -
                                      2 * (int64_t)route->time_offset);
        if (!route->is_connected || half_ns / 2 > INT32_MAX)
            break;
        digi->time = half_ns / 2;
        digi->charge = charge_of(message, shape);
        digi->trigger = triggers[start >> 6 & 7];
        memcpy((char *)digi++ + offsetof(struct trd_digi, pad),
               (const char *)route + offsetof(struct trd_route, pad), sizeof(uint32_t));
    }
    decoding->digi_count = (size_t)(digi - digis);
    stream->next = message;
}

/* Passes over the frames that have this payload. */
TARGET static inline void skip_repeats(struct trd_stream *stream, uint32_t payload)
{
    const unsigned own_lanes = 0x55;
    const uint8_t *next = stream->next;
    unsigned others = 0;
    for (; next < stream->end; next += sizeof(vector))
        if ((others = signs((vector)((load(next) & FRAME_PAYLOAD) != payload)) & own_lanes))
            break;
    stream->next = next + (others ? 4 * __builtin_ctz(others) : 0);
}

TARGET bool trd_step_avx2(struct trd_stream *stream)
{
    const uint8_t *first = stream->next;
    uint32_t frame = frame_ahead(stream, 0);
    struct shape shape;
    if (IS_FRAME(START, frame) && find_shape(stream, &shape)) {
        /* For the usual two lengths the compiler drops the checks of later frames. */
        if (shape.length == FRAMES)
            take_burst(stream, &shape, FRAMES);
        else if (shape.length == FRAMES + 1)
            take_burst(stream, &shape, FRAMES + 1);
        else
            take_burst(stream, &shape, shape.length);
        if (stream->next != first)
            return true;
    }
    uint64_t bad_epochs = stream->decoding->counts[TRD_BAD_EPOCH];
    if (!trd_reference_step(stream))
        return false;
    /* To repeat padding or an epoch changes nothing, unless it is counted. */
    if (!(frame & FRAME_PAYLOAD) ||
        (IS_FRAME(EPOCH, frame) && stream->decoding->counts[TRD_BAD_EPOCH] == bad_epochs))
        skip_repeats(stream, frame & FRAME_PAYLOAD);
    return true;
}
#endif
