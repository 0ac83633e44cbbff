/* The digis of RICH in an .rra file. */
#include "unpacker/detectors/rich/rich.h"
#include "unpacker/detectors/rra_codec.h"

#include <math.h>

struct __attribute__((packed, may_alias)) packed_digi {
    uint32_t address;
    double time, tot;
};

static int encode(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error)
{
    (void)error;
    const double *time = table->columns[RICH_TIME], *tot = table->columns[RICH_TOT];
    const uint16_t *channel = table->columns[RICH_CHANNEL];
    struct packed_digi *packed = (struct packed_digi *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        packed[i] = (struct packed_digi){addresses[channel[i]], time[i], tot[i]};
    return 0;
}

static bool decode(const struct rra_elements *elements, const struct table *rows)
{
    double *time = rows->columns[RICH_TIME], *tot = rows->columns[RICH_TOT];
    const struct packed_digi *packed = (const struct packed_digi *)elements->bytes;
    for (size_t i = 0; i < elements->count; i++) {
        if (!isfinite(packed[i].time) || !isfinite(packed[i].tot))
            return false;
        elements->addresses[i] = packed[i].address;
        time[i] = packed[i].time;
        tot[i] = packed[i].tot;
    }
    return true;
}

const struct rra_codec rich_rra_codec = {.list = RRA_RICH, .encode = encode, .decode = decode};
