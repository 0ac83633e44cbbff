/* The TRD's digis in an .rra file. */
#include "unpacker/detectors/rra_codec.h"
#include "unpacker/detectors/trd/trd.h"

enum {
    TRIGGER_SHIFT = 29,
    CHARGE_FACTOR = 1000,
};

static int encode(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error)
{
    (void)error;
    const uint64_t *time = table->columns[TRD_TIME];
    const uint8_t *module = table->columns[TRD_MODULE], *trigger = table->columns[TRD_TRIGGER];
    const uint16_t *pad = table->columns[TRD_PAD], *charge = table->columns[TRD_CHARGE];
    struct trd_packed_digi *packed = (struct trd_packed_digi *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        packed[i] = (struct trd_packed_digi){pad[i] | trd_pack_address(addresses[module[i]]) |
                                                 (uint32_t)trigger[i] << TRIGGER_SHIFT,
                                             (uint32_t)charge[i] * CHARGE_FACTOR, time[i]};
    return 0;
}

static bool decode(const struct rra_elements *elements, const struct table *rows)
{
    uint64_t *time = rows->columns[TRD_TIME];
    uint8_t *trigger = rows->columns[TRD_TRIGGER];
    uint16_t *pad = rows->columns[TRD_PAD], *charge = rows->columns[TRD_CHARGE];
    const struct trd_packed_digi *packed = (const struct trd_packed_digi *)elements->bytes;
    for (size_t i = 0; i < elements->count; i++) {
        const struct trd_packed_digi digi = packed[i];
        time[i] = digi.time;
        elements->addresses[i] = trd_unpack_address(digi.info);
        pad[i] = digi.info % TRD_PADS;
        charge[i] = digi.charges / CHARGE_FACTOR % TRD_CHARGES;
        trigger[i] = (digi.info >> TRIGGER_SHIFT) % TRD_TRIGGERS;
        if (digi.charges != (uint32_t)charge[i] * CHARGE_FACTOR ||
            (digi.info ^ (uint32_t)trigger[i] << TRIGGER_SHIFT) >> TRD_INFO_FLAGS_SHIFT)
            return false;
    }
    return true;
}

const struct rra_codec trd_rra_codec = {.list = RRA_TRD, .encode = encode, .decode = decode};
