/* A RICH microslice is a series of packets, and a packet has a block of words for each board.
 * rich_packets.c finds the blocks, and hands each to a block decoder. */
#ifndef CBM_UNPACKER_DETECTORS_RICH_RICH_BLOCK_H
#define CBM_UNPACKER_DETECTORS_RICH_RICH_BLOCK_H

#include "unpacker/detectors/rich/rich.h"

#include <endian.h>
#include <string.h>

/* The top three bits of a word. Times and errors have two values each. */
enum rich_word_type {
    RICH_TRAILER,
    RICH_HEADER,
    RICH_DEBUG,
    RICH_EPOCH,
    RICH_EDGE,
    RICH_ERROR = RICH_EDGE + 2,
};

enum {
    RICH_TYPE_SHIFT = 29,
    RICH_EPOCHS = 1 << 28,
    RICH_EPOCH_NS = 10240,
    RICH_CHANNEL_SHIFT = 22,
    RICH_FINE_SHIFT = 12,
    RICH_RISING = 1 << 11,
    RICH_FEWEST_WORDS = 3, /* of a block: header, epoch and trailer */

    RICH_CLOCK_NS = 25, /* the unit of a packet's start */
    RICH_UNUSED_HEAD_WORDS = 10,
    RICH_REFERENCES = 13,
    RICH_AFTER_BLOCKS = 0x00015555,
    RICH_PACKET_END = 0x600dda7a,
};

/* Limits in ns, as CbmRoot has them. */
#define RICH_LEAST_WIDTH (-20.0)
#define RICH_GREATEST_WIDTH 100.0
#define RICH_LATEST_TIME 6e9
/* CbmRoot's mark for a channel without a rising edge, which a true time can equal. */
#define RICH_NO_RISE (-1.0)

static inline uint32_t rich_word(const uint8_t *words, size_t position)
{
    uint32_t word;
    memcpy(&word, words + 4 * position, sizeof word);
    return be32toh(word);
}

static inline enum rich_word_type rich_type(uint32_t word)
{
    unsigned type = word >> RICH_TYPE_SHIFT;
    return (enum rich_word_type)(type < RICH_EDGE ? type : type & ~1U);
}

static inline unsigned rich_channel(uint32_t edge)
{
    return edge >> RICH_CHANNEL_SHIFT & 0x7f;
}

/* The time of an edge on its board's own clock, in ns. */
static inline double rich_board_time(uint32_t epoch_word, uint32_t edge)
{
    int64_t coarse = RICH_EPOCH_NS * (int64_t)(epoch_word % RICH_EPOCHS) + 5 * (edge & 0x7ff);
    double fine = (edge >> RICH_FINE_SHIFT & 0x3ff) * 0.005;
    return (double)coarse - fine;
}

struct rich_block {
    struct decoding *decoding;
    const struct rich_board *board;
    const uint8_t *words;
    size_t length;  /* at least RICH_FEWEST_WORDS */
    size_t present; /* fewer if the microslice ends before */

    /* The terms that make a board's time one of the timeslice, in ns. */
    bool has_reference;
    double reference, lag, packet_start, microslice_start, time_offset;
};

/* Returns false if it gives up on the rest of the block. */
typedef bool rich_block_decoder(const struct rich_block *block);

rich_block_decoder rich_decode_block;

enum decode_result rich_decode_with(const struct rich *rich, struct decoding *decoding,
                                    rich_block_decoder *decode_block);

#endif
