/* The packets of a RICH microslice: their clocks, their reference times, and where their blocks
 * lie. All decoders share this. */
#include "unpacker/detectors/rich/rich_block.h"

#include <sys/param.h>

enum {
    INDEX_BYTES = 8, /* close the microslice */
    /* The clock; a lag and the references, each an epoch and an edge; a word; the blocks' size. */
    TIMES_AT = 2 + RICH_UNUSED_HEAD_WORDS,
    HEAD_WORDS = TIMES_AT + 2 * (1 + RICH_REFERENCES) + 2,
    MOST_TAIL_WORDS = 6,
};

struct packets {
    const struct rich *rich;
    rich_block_decoder *decode_block;
    const uint8_t *words;
    size_t next, count; /* `next` lies beyond `count` once the microslice has proved to be cut */
    uint64_t *counts;
    uint64_t first_clock;
    size_t head; /* where the packet starts */
    struct rich_block block;
};

/* These two return false if the microslice ends before. */
static bool skip(struct packets *packets, size_t words)
{
    packets->next += words;
    return packets->next <= packets->count;
}

static bool read_word(struct packets *packets, uint32_t *word)
{
    if (!skip(packets, 1))
        return false;
    *word = rich_word(packets->words, packets->next - 1);
    return true;
}

static bool comes_after(const struct packets *packets, size_t words, uint32_t word)
{
    size_t position = packets->next + words;
    return position < packets->count && rich_word(packets->words, position) == word;
}

static double time_in_head(const struct packets *packets, size_t number)
{
    size_t position = packets->head + TIMES_AT + 2 * number;
    return rich_board_time(rich_word(packets->words, position),
                           rich_word(packets->words, position + 1));
}

/* Tells the boards that read the detector from the trigger system. */
static bool is_readout_board(uint16_t id)
{
    return id >> 12 == 7 || id >> 12 == 9;
}

/* `place` is the number of blocks before it in the packet, and chooses its reference. */
static inline bool take_block(struct packets *packets, uint16_t id, size_t place, size_t length)
{
    struct rich_block *block = &packets->block;
    size_t number = packets->rich->board_numbers[block->decoding->link][id];
    if (number == 0 || length < RICH_FEWEST_WORDS) {
        packets->counts[RICH_UNKNOWN_BOARDS] += number == 0;
        packets->counts[RICH_UNLISTED_BLOCKS] += number == 0 && is_readout_board(id);
        packets->counts[RICH_SKIPPED_BLOCKS]++;
        return skip(packets, length);
    }
    block->board = &packets->rich->boards[number - 1];
    block->words = packets->words + 4 * packets->next;
    block->length = length;
    block->present = MIN(length, packets->count - packets->next);
    block->has_reference = place < RICH_REFERENCES;
    if (block->has_reference)
        block->reference = time_in_head(packets, (place + 2) % (RICH_REFERENCES + 1));
    packets->counts[RICH_SKIPPED_BLOCKS] += !packets->decode_block(block);
    return skip(packets, length);
}

/* The words with which the trigger system opens its block, after the one that announces them. */
static size_t trigger_words(uint32_t word)
{
    static const size_t external[] = {0, 1, 4, 0};
    size_t pairs = (word >> 16 & 0xf) + (word >> 20 & 0x1f) + (word >> 25 & 1);
    return 2 * pairs + 3 * (word >> 26 & 1) + (word >> 27 & 1) + external[word >> 28 & 3];
}

static bool take_blocks(struct packets *packets, size_t size)
{
    size_t total = 0, place = 0, length = 0;
    uint16_t id = 0;
    bool is_final = false;
    uint32_t word;
    while (total < size) {
        if (!read_word(packets, &word))
            return false;
        length = word >> 16;
        id = (uint16_t)word;
        total += 1 + length;
        /* CbmRoot does not skip the words of a final block, even if the size says there is more. */
        is_final = comes_after(packets, length, RICH_AFTER_BLOCKS);
        if (is_final)
            continue;
        packets->counts[RICH_BAD_BOARD_ID] += !is_readout_board(id);
        packets->counts[RICH_BAD_HUB_SIZE] += total == size;
        if (!take_block(packets, id, place++, length))
            return false;
    }
    packets->counts[RICH_BAD_HUB_SIZE] += total != size || !is_final;
    if (!read_word(packets, &word) || !skip(packets, trigger_words(word)))
        return false;
    return take_block(packets, id, place, length - MIN(length, 1 + trigger_words(word)));
}

static bool take_tail(struct packets *packets)
{
    uint32_t word;
    for (size_t before = 0; read_word(packets, &word); before++) {
        if (word == RICH_PACKET_END)
            return skip(packets, comes_after(packets, 0, UINT32_MAX));
        packets->counts[RICH_EXCESS_WORDS] += before >= MOST_TAIL_WORDS;
    }
    return false;
}

static bool take_packet(struct packets *packets)
{
    size_t head = packets->head = packets->next;
    if (!skip(packets, HEAD_WORDS))
        return false;
    uint64_t clock =
        (uint64_t)rich_word(packets->words, head) << 32 | rich_word(packets->words, head + 1);
    if (packets->first_clock == 0)
        packets->first_clock = clock;
    packets->block.packet_start = (double)(clock - packets->first_clock) * RICH_CLOCK_NS;
    packets->block.lag = time_in_head(packets, 1) - time_in_head(packets, 0);
    return take_blocks(packets, rich_word(packets->words, head + HEAD_WORDS - 1) >> 16) &&
           take_tail(packets);
}

static bool has_another_packet(const struct packets *packets)
{
    size_t left = packets->block.decoding->size - 4 * packets->next;
    bool is_padded = packets->next > 0 && comes_after(packets, 0, UINT32_MAX);
    return left > INDEX_BYTES + (is_padded ? sizeof(uint32_t) : 0);
}

enum decode_result rich_decode_with(const struct rich *rich, struct decoding *decoding,
                                    rich_block_decoder *decode_block)
{
    struct packets packets = {
        .rich = rich,
        .decode_block = decode_block,
        .words = decoding->content,
        .count = decoding->size / 4,
        .counts = decoding->counts,
        .block = {.decoding = decoding,
                  .microslice_start = (double)(decoding->start - decoding->timeslice_start),
                  .time_offset = rich->time_offset},
    };
    while (has_another_packet(&packets)) {
        if (!take_packet(&packets)) {
            decoding->counts[RICH_CUT]++;
            break;
        }
    }
    return DECODE_DONE;
}
