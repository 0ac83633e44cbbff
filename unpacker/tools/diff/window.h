/* The digis of one file that are waiting to be compared, each as a number that sorts by time. */
#ifndef CBM_UNPACKER_WINDOW_H
#define CBM_UNPACKER_WINDOW_H

#include "unpacker/core/digis.h"

/* Starts as {0}. */
struct window {
    uint64_t *keys;
    size_t first, end;
    struct buffer storage;
};

/* Below the keys of all digis of that time, and above those of earlier ones. */
static inline uint64_t key_of_time(uint32_t time)
{
    return (uint64_t)time << 32;
}

static inline uint32_t key_time(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

static inline uint16_t key_module(uint64_t key)
{
    return (uint16_t)(key >> 16);
}

static inline unsigned key_channel(uint64_t key)
{
    return (uint16_t)key >> 5;
}

static inline unsigned key_adc(uint64_t key)
{
    return key & 31;
}

int window_add(struct window *window, const struct digis *digis, struct error *error);
void window_sort(struct window *window);

/* Takes the keys below `limit` from a window that is sorted by time. They are valid until more
 * are added. */
uint64_t *window_take(struct window *window, uint64_t limit, size_t *count);

/* Finishes sorting keys that are sorted by time. */
void sort_equal_times(uint64_t *keys, size_t count);

#endif
