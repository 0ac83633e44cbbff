/* The digis of TRD2D in an .rra file. */
#include "unpacker/detectors/rra_codec.h"
#include "unpacker/detectors/trd2d/trd2d.h"

#define IS_FASP (UINT32_C(1) << 31)

enum {
    TILT_SHIFT = 12,
    DT_SHIFT = 24,
};

static int encode(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error)
{
    (void)error;
    const uint32_t *time = table->columns[TRD2D_TIME];
    const uint8_t *module = table->columns[TRD2D_MODULE], *dt = table->columns[TRD2D_DT];
    const uint16_t *pad = table->columns[TRD2D_PAD];
    const uint16_t *tilt = table->columns[TRD2D_TILT], *rect = table->columns[TRD2D_RECT];
    struct trd_packed_digi *packed = (struct trd_packed_digi *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        packed[i] = (struct trd_packed_digi){
            pad[i] | trd_pack_address(addresses[module[i]]) | IS_FASP,
            rect[i] | (uint32_t)tilt[i] << TILT_SHIFT | (uint32_t)dt[i] << DT_SHIFT, time[i]};
    return 0;
}

static bool decode(const struct rra_elements *elements, const struct table *rows)
{
    uint32_t *time = rows->columns[TRD2D_TIME];
    uint8_t *dt = rows->columns[TRD2D_DT];
    uint16_t *pad = rows->columns[TRD2D_PAD];
    uint16_t *tilt = rows->columns[TRD2D_TILT], *rect = rows->columns[TRD2D_RECT];
    const struct trd_packed_digi *packed = (const struct trd_packed_digi *)elements->bytes;
    for (size_t i = 0; i < elements->count; i++) {
        const struct trd_packed_digi digi = packed[i];
        if (digi.time > UINT32_MAX || (digi.info ^ IS_FASP) >> TRD_INFO_FLAGS_SHIFT)
            return false;
        time[i] = (uint32_t)digi.time;
        elements->addresses[i] = trd_unpack_address(digi.info);
        pad[i] = digi.info % TRD_PADS;
        rect[i] = digi.charges % TRD2D_CHARGES;
        tilt[i] = (digi.charges >> TILT_SHIFT) % TRD2D_CHARGES;
        dt[i] = (uint8_t)(digi.charges >> DT_SHIFT);
    }
    return true;
}

const struct rra_codec trd2d_rra_codec = {.list = RRA_TRD2D, .encode = encode, .decode = decode};
