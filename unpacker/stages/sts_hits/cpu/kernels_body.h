/* The kernels of every vector level. The file that includes this one defines KERNELS, the names of
 * detectors/words/vector_avx512.h up to `below`, and
 *
 *   LANE_NUMBERS                        the vector 0, 1, 2 and so on
 *   lanes_of(mask)                      the numbers of the mask's lanes, and then any
 *   clear_flags(flags)                  the mask of the bytes that are 0, not 255
 *   pick(values, lanes)                 the values in those lanes
 *   lowest_lane(values)                 of signed numbers
 *   count_greater(counts, values, key)  adds 1 in the lanes whose signed value is above the key
 *   load_columns(cores, numbers, four)  the four members of a vector's worth of clusters */
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/stages/sts_hits/formulas.h"

#include <sys/param.h>

#define KERNEL TARGET __attribute__((always_inline)) static inline
/* A larger step, which gets the registers to itself and shows in a profile. */
#define STEP TARGET __attribute__((noinline)) static

#include "unpacker/stages/sts_hits/cpu/links_body.h"
#include "unpacker/stages/sts_hits/cpu/rank_body.h"

#include "unpacker/stages/sts_hits/cpu/clusters_body.h"
#include "unpacker/stages/sts_hits/cpu/pairs_body.h"
#include "unpacker/stages/sts_hits/cpu/rows_body.h"
#include "unpacker/stages/sts_hits/cpu/split_body.h"

TARGET static int find_in_module(const struct piece_work *work, size_t module,
                                 struct module_result *result)
{
    const struct hit_parameters *parameters = &work->finder->parameters;
    const struct side_digis *lists = &work->scratch->lists[SIDES * module];
    uint32_t counts[SIDES];
    *result = (struct module_result){0};
    for (enum side side = FRONT; side < SIDES; side++) {
        const int64_t count = find_clusters(work, &lists[side], side, &result->sides[side]);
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

const struct hit_kernels KERNELS = {split_by_side, find_in_module, add_clusters, add_hits};
