/* CbmRoot's digis of TOF and BMON. They differ only in the type of the time over threshold. The
 * file that includes this has defined that as `rra_tot`, and gets `encode` and `decode` for its
 * codec. */
#include "unpacker/detectors/rra_codec.h"
#include "unpacker/detectors/words/get4.h"

#include <math.h>

struct __attribute__((packed, may_alias)) packed_digi {
    uint32_t address;
    double time;
    rra_tot tot;
};

static int encode(const struct table *table, const uint32_t *addresses, uint8_t *elements,
                  struct error *error)
{
    (void)error;
    const double *time = table->columns[MAPPED_TIME];
    const uint16_t *channel = table->columns[MAPPED_CHANNEL];
    const uint8_t *tot = table->columns[MAPPED_VALUE];
    struct packed_digi *packed = (struct packed_digi *)elements;
    for (size_t i = 0, rows = table->rows; i < rows; i++)
        packed[i] = (struct packed_digi){addresses[channel[i]], time[i], tot[i]};
    return 0;
}

static bool decode(const struct rra_elements *elements, const struct table *rows)
{
    double *time = rows->columns[MAPPED_TIME];
    uint8_t *tot = rows->columns[MAPPED_VALUE];
    const struct packed_digi *packed = (const struct packed_digi *)elements->bytes;
    for (size_t i = 0; i < elements->count; i++) {
        const struct packed_digi digi = packed[i];
        bool is_in_range = digi.tot >= 0 && digi.tot < GET4_TOTS;
        if (!isfinite(digi.time) || !is_in_range || (rra_tot)(uint8_t)digi.tot != digi.tot)
            return false;
        elements->addresses[i] = digi.address;
        time[i] = digi.time;
        tot[i] = (uint8_t)digi.tot;
    }
    return true;
}
