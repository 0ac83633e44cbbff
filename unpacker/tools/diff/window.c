#include "unpacker/tools/diff/window.h"

#include "common/sort.h"

#include <stdlib.h>
#include <string.h>

int window_add(struct window *window, const struct digis *digis, struct error *error)
{
    if (window->first > 0)
        memmove(window->keys, window->keys + window->first,
                (window->end - window->first) * sizeof *window->keys);
    window->end -= window->first;
    window->first = 0;
    if (buffer_reserve(&window->storage, (window->end + digis->count) * sizeof *window->keys,
                       error) < 0)
        return -1;
    window->keys = window->storage.data;
    uint64_t *keys = window->keys + window->end;
    const struct digis from = *digis;
#pragma omp simd
    for (size_t i = 0; i < from.count; i++)
        keys[i] = key_of_time(from.time[i]) | (uint64_t)from.module[i] << 16 |
                  (uint16_t)(from.channel[i] << 5 | from.adc[i]);
    window->end += from.count;
    return 0;
}

void window_sort(struct window *window)
{
    if (window->first < window->end)
        sort_keys(window->keys + window->first, window->end - window->first);
}

uint64_t *window_take(struct window *window, uint64_t limit, size_t *count)
{
    size_t first = window->first;
    while (window->first < window->end && window->keys[window->first] < limit)
        window->first++;
    *count = window->first - first;
    return *count ? window->keys + first : NULL;
}

void sort_equal_times(uint64_t *keys, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && key_time(keys[end]) == key_time(keys[first]))
            end++;
        sort_keys(keys + first, end - first);
    }
}
