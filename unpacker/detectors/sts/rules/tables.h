/* The rules as tables, which the fast backends look up instead of knowing a cabling. */
#ifndef CBM_UNPACKER_TABLES_H
#define CBM_UNPACKER_TABLES_H

#include "unpacker/detectors/sts/rules/cabling.h"
#include "unpacker/detectors/sts/rules/counters.h"

#include <stdalign.h>

/* All of a digi but its time fits a 32-bit payload: module, channel, ADC. A hit word has its ASIC
 * channel and ADC side by side in the same way, and mirroring a channel flips all its bits. So the
 * payload is the route of the hit's e-link XOR those 12 bits of the word. */
enum {
    PAYLOAD_CHANNEL_SHIFT = 5,
    PAYLOAD_MODULE_SHIFT = 16,
    PAYLOAD_FROM_WORD = ASIC_CHANNELS * ADC_VALUES - 1,
};

static inline uint16_t payload_module(uint32_t payload)
{
    return (uint16_t)(payload >> PAYLOAD_MODULE_SHIFT);
}

static inline uint16_t payload_channel(uint32_t payload)
{
    return (uint16_t)payload >> PAYLOAD_CHANNEL_SHIFT;
}

static inline uint8_t payload_adc(uint32_t payload)
{
    return payload & (ADC_VALUES - 1);
}

/* The top bit of a route drops the hit, and the next one tells why. */
#define ROUTE_UNCONNECTED UINT32_C(0x80000000)
#define ROUTE_OUT_OF_RANGE UINT32_C(0xC0000000)
/* Without the top bit, this one sends the hit to the pulser stream. It is no part of the payload.
 */
#define ROUTE_PULSER UINT32_C(0x40000000)

/* The last epoch with valid times, and how many of its clocks are valid. */
enum {
    LAST_EPOCH = (TIME_LIMIT - 1) / EPOCH_NS,
    LAST_EPOCH_CLOCKS = ((TIME_LIMIT - (int64_t)LAST_EPOCH * EPOCH_NS) * 8 - 4 + 24) / 25,
};

enum {
    PAYLOAD_POSITION_SHIFT = 12,
    ROUTE_BASES = 8,
};

struct link_table {
    alignas(64) uint32_t route[ELINK_VALUES];

    /* The same, small enough for AVX2's registers. Routes differ little but for the ASIC's
     * position, so a code is ROUTE_BASES times that position plus the number of a base. */
    uint8_t codes[ELINK_VALUES];
    uint32_t bases[ROUTE_BASES];
    bool has_codes;  /* not with more than six FEBs on the link */
    bool has_pulser; /* some route has ROUTE_PULSER */
};

/* Counts a microslice of `size` bytes, and tells whether that size lets it be decoded. */
static inline bool count_microslice(uint32_t size, uint64_t *counts)
{
    bool is_good = size >= 8 && size % 4 == 0;
    counts[COUNT_MICROSLICES]++;
    counts[COUNT_BYTES] += size;
    counts[COUNT_BAD_SIZE] += !is_good;
    counts[COUNT_DAMAGED_BYTES] += is_good ? 0 : size;
    return is_good;
}

/* Makes the codes from the routes. */
void link_table_finish(struct link_table *table);

/* One table per link of the cabling, for the caller to free. NULL if memory is short. */
struct link_table *tables_make(const struct cabling *cabling, bool separates_pulser);

#endif
