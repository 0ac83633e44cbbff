#include "unpacker/detectors/words/par_time_offset.h"

#include <jansson.h>

int choose_par_time_offset(const struct par_time_offsets *offsets, struct loader *loader,
                           int32_t *chosen, struct error *error)
{
    static const unsigned first_runs[] = {0, 2160, 2350};
    const int32_t by_period[] = {offsets->before_2160, offsets->from_2160, offsets->from_2350};
    size_t count = sizeof first_runs / sizeof *first_runs, period = count - 1;
    if (loader_period(loader, first_runs, count, &period, error) < 0)
        return -1;
    *chosen = by_period[period];
    loader_describe(loader, offsets->key, json_sprintf("%d", *chosen));
    return 0;
}
