/* CbmRoot's STS digi, of 8 bytes. */
#include "unpacker/detectors/rra_codec.h"
#include "unpacker/detectors/sts/sts_tables.h"

#include <inttypes.h>
#include <string.h>

/* A digi keeps 17 bits of its address. The others are the same for all modules. */
enum {
    ADDRESS_SHIFT = 4,
    ADDRESS_BITS = 0x1ffff << ADDRESS_SHIFT,
    ADDRESS_BASE = 0x10000002,
};

struct __attribute__((packed, may_alias)) packed_digi {
    uint32_t time;        /* below the top bit of the address */
    uint16_t channel_adc; /* 11 and 5 bits */
    uint16_t address;
};

static uint32_t lost_bits(uint32_t address)
{
    return (address & ~(uint32_t)ADDRESS_BITS) ^ ADDRESS_BASE;
}

static int encode(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error)
{
    const struct sts_columns digis = sts_columns(table);
    const size_t rows = table->rows;
    struct packed_digi *packed = (struct packed_digi *)elements;
    uint32_t lost = 0;
#pragma omp simd reduction(| : lost)
    for (size_t i = 0; i < rows; i++) {
        uint32_t address = addresses[digis.module[i]], kept = address >> ADDRESS_SHIFT;
        lost |= lost_bits(address);
        packed[i].time = digis.time[i] | kept >> 16 << 31;
        packed[i].channel_adc = (uint16_t)(digis.channel[i] << 5 | digis.adc[i]);
        packed[i].address = (uint16_t)kept;
    }
    if (!lost)
        return 0;
    const uint16_t *module = digis.module;
    while (!lost_bits(addresses[*module]))
        module++;
    error_set(error, ERROR_TOO_LARGE,
              "an .rra file cannot hold the module address 0x%08" PRIx32
              ", only those from 0x10000002 to 0x101ffff2 that end in 2",
              addresses[*module]);
    return error_remedy(error, "correct the address, or write an .h5 file");
}

static bool decode(const struct rra_elements *elements, const struct table *rows)
{
    const struct sts_columns digis = sts_columns(rows);
    const struct packed_digi *packed = (const struct packed_digi *)elements->bytes;
    uint32_t *addresses = elements->addresses;
    for (size_t i = 0, count = elements->count; i < count; i++) {
        const struct packed_digi digi = packed[i];
        digis.time[i] = digi.time & INT32_MAX;
        digis.channel[i] = digi.channel_adc >> 5;
        digis.adc[i] = digi.channel_adc % ADC_VALUES;
        addresses[i] = ADDRESS_BASE | (digi.time >> 31 << 16 | digi.address) << ADDRESS_SHIFT;
    }
    return true;
}

const struct rra_codec sts_rra_codec = {.list = RRA_STS, .encode = encode, .decode = decode};
