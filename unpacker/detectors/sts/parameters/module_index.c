#include "unpacker/detectors/sts/parameters/module_index.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

int module_index_open(struct module_index *index, const struct cabling *cabling,
                      struct calibration *calibration, struct error *error)
{
    *index = (struct module_index){calloc(cabling->module_count, sizeof *index->keys),
                                   cabling->module_count, calibration->walks};
    if (!index->keys)
        return error_no_memory(error);
    for (size_t i = 0; i < index->count; i++)
        index->keys[i] = (uint64_t)cabling->addresses[i] << 32 | i;
    qsort(index->keys, index->count, sizeof *index->keys, compare_keys);
    return 0;
}

struct module_walk *module_index_find(const struct module_index *index, uint32_t address)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (index->keys[middle] >> 32 < address)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_found = low < index->count && index->keys[low] >> 32 == address;
    return is_found ? &index->walks[(uint32_t)index->keys[low]] : NULL;
}

void module_index_close(struct module_index *index)
{
    for (size_t i = 1; i < index->count; i++)
        if (index->keys[i] >> 32 == index->keys[i - 1] >> 32)
            index->walks[(uint32_t)index->keys[i]] = index->walks[(uint32_t)index->keys[i - 1]];
    free(index->keys);
    *index = (struct module_index){0};
}
