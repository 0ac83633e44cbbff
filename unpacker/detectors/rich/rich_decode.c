/* The reference decoder of a RICH block. A digi is a rising edge and the falling one after it. The
 * last bits of its times show, so sums keep the order that they have in CbmRoot. */
#include "unpacker/detectors/rich/rich_block.h"

struct edges {
    const struct rich_block *block;
    uint32_t epoch;
    double rises[RICH_CHANNELS + 1];
};

static void add_digi(const struct rich_block *block, unsigned channel, double rise, double fall)
{
    struct decoding *decoding = block->decoding;
    double width = fall - rise, time = rise + block->microslice_start - block->time_offset;
    if (width < RICH_LEAST_WIDTH || width > RICH_GREATEST_WIDTH) {
        decoding->counts[RICH_TOT_RANGE]++;
    } else if (fall < 0) {
        decoding->counts[RICH_TIME_NEGATIVE]++;
    } else if (time > RICH_LATEST_TIME) {
        decoding->counts[RICH_TIME_OVERFLOW]++;
    } else {
        struct rich_digi *digis = decoding->digis;
        digis[decoding->digi_count++] =
            (struct rich_digi){time, width - block->board->shifts[channel],
                               (uint16_t)(block->board->first_row + channel - 1)};
    }
}

static void take_edge(struct edges *edges, uint32_t word)
{
    const struct rich_block *block = edges->block;
    unsigned channel = rich_channel(word);
    if (channel == 0 || channel > RICH_CHANNELS) {
        block->decoding->counts[RICH_CHANNEL_RANGE]++;
        return;
    }
    if (!block->has_reference) {
        block->decoding->counts[RICH_NO_REFERENCE]++;
        return;
    }
    double time =
        rich_board_time(edges->epoch, word) - block->reference - block->lag + block->packet_start;
    double rise = edges->rises[channel];
    edges->rises[channel] = word & RICH_RISING ? time : RICH_NO_RISE;
    if (!(word & RICH_RISING) && rise != RICH_NO_RISE)
        add_digi(block, channel, rise, time);
}

static bool give_up(const struct rich_block *block, size_t counter)
{
    block->decoding->counts[counter]++;
    return false;
}

bool rich_decode_block(const struct rich_block *block)
{
    uint64_t *counts = block->decoding->counts;
    struct edges edges = {.block = block};
    for (size_t channel = 0; channel <= RICH_CHANNELS; channel++)
        edges.rises[channel] = RICH_NO_RISE;
    bool had_edge = false, had_trailer = false;
    for (size_t i = 0; i < block->present; i++) {
        uint32_t word = rich_word(block->words, i);
        enum rich_word_type type = rich_type(word);
        if (i < 2) {
            if (type != (i == 0 ? RICH_HEADER : RICH_EPOCH))
                return give_up(block, RICH_BAD_START);
            edges.epoch = word;
        } else if (i == block->length - 1) {
            counts[RICH_BAD_END] += type != RICH_TRAILER;
            if (type == RICH_EDGE && !had_trailer)
                take_edge(&edges, word);
        } else if (type == RICH_DEBUG || type == RICH_ERROR) {
            counts[type == RICH_DEBUG ? RICH_DEBUG_WORDS : RICH_ERROR_WORDS]++;
        } else if (type == RICH_TRAILER && had_edge) {
            counts[RICH_MISPLACED]++;
            had_trailer = true;
        } else if (type == RICH_TRAILER || type == RICH_HEADER || had_trailer) {
            return give_up(block, RICH_MISPLACED);
        } else if (type == RICH_EPOCH) {
            edges.epoch = word;
        } else {
            had_edge = true;
            take_edge(&edges, word);
        }
    }
    return true;
}

enum decode_result rich_decode(const void *state, struct decoding *decoding)
{
    return rich_decode_with(state, decoding, rich_decode_block);
}
