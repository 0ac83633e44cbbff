/* The kernels of every vector level. The file that includes this one defines KERNELS, the names of
 * detectors/words/vector_avx512.h up to `below`, and
 *
 *   LANE_NUMBERS                        the vector 0, 1, 2 and so on
 *   lanes_of(mask)                      the numbers of the mask's lanes, and then any
 *   pick(values, lanes)                 the values in those lanes
 *   lowest_lane(values)                 of signed numbers
 *   count_greater(counts, values, key)  adds 1 in the lanes whose signed value is above the key
 *   load_columns(cores, numbers, four)  the four members of a vector's worth of clusters */
#include "unpacker/stages/sts_hits/formulas.h"

#include <sys/param.h>

#define KERNEL TARGET __attribute__((always_inline)) static inline
/* A larger step, which gets the registers to itself and shows in a profile. */
#define STEP TARGET __attribute__((noinline)) static

#include "unpacker/stages/sts_hits/cpu/rank_body.h"

#include "unpacker/stages/sts_hits/cpu/clusters_body.h"
#include "unpacker/stages/sts_hits/cpu/pairs_body.h"
#include "unpacker/stages/sts_hits/cpu/rows_body.h"

TARGET static int find_in_module(const struct piece_work *work, size_t module,
                                 struct module_result *result)
{
    const struct hit_parameters *parameters = &work->finder->parameters;
    const struct strip_digi *digis = work->scratch->buffers[SIDE_DIGIS].data;
    const uint32_t *ends = work->scratch->buffers[SIDE_ENDS].data;
    uint32_t counts[SIDES];
    *result = (struct module_result){0};
    for (enum side side = FRONT; side < SIDES; side++) {
        const size_t at = SIDES * (module - work->piece->first_module) + side;
        const uint32_t first = at > 0 ? ends[at - 1] + 1 : 0;
        const int64_t count =
            find_clusters(work, digis + first, ends[at] - first, side, &result->sides[side]);
        if (count < 0)
            return -1;
        counts[side] = (uint32_t)count;
    }
    const struct sensor *sensor = &parameters->sensors[module];
    if (counts[FRONT] == 0 || counts[BACK] == 0 || sensor->form == PARALLEL ||
        parameters->model.pair_window < 0)
        return 0;
    return find_pairs(work, sensor, counts, result);
}

const struct hit_kernels KERNELS = {find_in_module, add_clusters, add_hits};
