/* The reference decoder of TRD_FORMAT_SAMPLES. */
#include "unpacker/detectors/trd/trd_frames.h"

enum {
    EPOCHS = 64,
    EPOCH_OF_AN_ERROR = 62,
    USED_SAMPLES = 8,
};

/* The frame holds its number three times. Every e-link repeats it, so only the step to the next
 * number advances the time; in CbmRoot a jump does not. */
static void take_epoch(struct trd_stream *stream, uint32_t frame)
{
    int a = (int)(frame >> 4 & 0x3f), b = (int)(frame >> 10 & 0x3f), c = (int)(frame >> 16 & 0x3f);
    int epoch = b == c ? b : a;
    if (frame & 0xf)
        epoch = EPOCH_OF_AN_ERROR;
    else if (a != b && b != c && a != c)
        stream->decoding->counts[TRD_BAD_EPOCH]++;
    if (stream->last_epoch < 0 || epoch == (stream->last_epoch + 1) % EPOCHS)
        stream->period++;
    stream->last_epoch = epoch;
}

/* Cuts the joined bits of a message into its first samples. */
static void read_samples(const struct trd_stream *stream, unsigned data_frames, int *samples)
{
    uint64_t bits = 0;
    unsigned held = 0, count = 0;
    for (unsigned i = 0; i <= data_frames + 1 && count < USED_SAMPLES; i++) {
        unsigned width = i == 0 ? START_WIDTH : i <= data_frames ? DATA_WIDTH : END_WIDTH;
        bits = bits << width | (frame_ahead(stream, i) & ((1U << width) - 1));
        for (held += width; held >= SAMPLE_WIDTH && count < USED_SAMPLES; count++) {
            held -= SAMPLE_WIDTH;
            int sample = (int)(bits >> held & 0x1ff);
            /* In a longer message the first is the baseline, which has seven bits. */
            samples[count] =
                count == 0 && data_frames > 0 ? (sample >> 2) - 256 : (sample ^ 0x100) - 0x100;
        }
    }
}

static void decode_message(struct trd_stream *stream, unsigned data_frames)
{
    struct decoding *decoding = stream->decoding;
    int count = stated_samples(data_frames, frame_ahead(stream, data_frames + 1));
    if (count < fewest_samples(data_frames)) {
        decoding->counts[TRD_CORRUPT_END]++;
        count = fewest_samples(data_frames);
    }
    if (count < 2) {
        decoding->counts[TRD_FEW_SAMPLES]++;
        return;
    }
    int samples[USED_SAMPLES] = {0}, charge = 0;
    read_samples(stream, data_frames, samples);
    for (int i = 1; i <= last_peak_sample(count); i++)
        if (samples[i] - samples[0] > charge)
            charge = samples[i] - samples[0];

    uint32_t start = frame_ahead(stream, 0);
    const struct trd_route *route = start_route(&stream->trd->links[decoding->link], start);
    int64_t time = (start_half_ns(stream, start) - 2 * trd_offset(stream->trd, route)) / 2;
    trd_add_digi(stream->trd, decoding, route, time, (uint16_t)charge, start_trigger(start));
}

static void take_message(struct trd_stream *stream)
{
    uint64_t *counts = stream->decoding->counts;
    unsigned data_frames = count_data_frames(stream);
    bool has_end = IS_FRAME(END, frame_ahead(stream, data_frames + 1));
    size_t length = 1 + data_frames + has_end;
    for (size_t i = 1; i < length; i++)
        if ((frame_ahead(stream, i) ^ frame_ahead(stream, 0)) & FRAME_ELINK)
            counts[TRD_ELINK_MISMATCH]++;
    if (has_end)
        decode_message(stream, data_frames);
    else
        counts[TRD_MISSING_END]++;
    stream->next += 8 * length;
}

bool trd_reference_step(struct trd_stream *stream)
{
    uint64_t *counts = stream->decoding->counts;
    uint32_t frame = frame_ahead(stream, 0);
    if (IS_FRAME(START, frame)) {
        take_message(stream);
        return true;
    }
    stream->next += 8;
    if (IS_FRAME(EPOCH, frame)) {
        take_epoch(stream, frame);
    } else if (IS_FRAME(DATA, frame) || IS_FRAME(END, frame)) {
        counts[TRD_STRAY_WORDS]++;
    } else if ((frame & FRAME_PAYLOAD) < END_BITS && frame & INFO_MASK) {
        counts[TRD_INFO_WORDS]++;
    } else if (frame & FRAME_PAYLOAD) {
        counts[TRD_UNKNOWN_WORD]++;
        return false;
    }
    return true;
}

void trd_decode_samples(const struct trd *trd, struct decoding *decoding, uint32_t start,
                        trd_step *step)
{
    for (size_t half = 0; half < 2; half++) {
        const uint8_t *first = decoding->content + 4 * half;
        struct trd_stream stream = {
            .trd = trd,
            .decoding = decoding,
            .next = first,
            .end = first + decoding->size / 8 * 8,
            .first_clock = (int64_t)((float)start / 62.5F), /* in single precision, as CbmRoot */
            .last_epoch = -1,
        };
        while (stream.next < stream.end)
            if (!step(&stream))
                return;
    }
}
