/* Sorts 64-bit keys, in lists that are mostly short. */
#ifndef CBM_COMMON_SORT_H
#define CBM_COMMON_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    LONGEST_INSERTION_SORT = 64
};

static inline int compare_keys(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Inline, since most calls are for a key or two. */
static inline void sort_keys(uint64_t *keys, size_t count)
{
    if (count > LONGEST_INSERTION_SORT) {
        qsort(keys, count, sizeof *keys, compare_keys);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

#endif
