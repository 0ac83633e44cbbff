#include "unpacker/detectors/sts/cuda/segments.h"

#include <stdlib.h>

static int add_microslice(struct segment_list *list, const struct microslice *microslice,
                          uint64_t origin, struct error *error)
{
    uint32_t words = microslice->size / 4 - 2;
    size_t most = list->count + words / SEGMENT_WORDS + 1;
    if (buffer_reserve(&list->storage, most * sizeof(struct segment), error) < 0)
        return -1;
    struct segment segment = {.content = microslice->offset,
                              .epoch_zero = cycle_start(microslice->start) - (int64_t)origin,
                              .link = (uint16_t)microslice->link};
    do {
        segment.words = words < SEGMENT_WORDS ? words : SEGMENT_WORDS;
        segment.first_slot = list->slots;
        segment.position = list->count;
        words -= segment.words;
        segment.is_continued = words > 0;
        ((struct segment *)list->storage.data)[list->count++] = segment;
        list->slots += segment_slots(&segment);
        list->has_long_microslice |= segment.is_continued;
        segment.number++;
    } while (words > 0);
    return 0;
}

static int longest_first(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return (a->words < b->words) - (a->words > b->words);
}

int segments_make(struct segment_list *list, const struct timeslice_work *work,
                  struct counters *links, struct error *error)
{
    *list = (struct segment_list){.storage = list->storage};
    for (size_t i = 0; i < work->microslice_count; i++) {
        const struct microslice *microslice = &work->microslices[i];
        if (count_microslice(microslice->size, links[microslice->link].of) &&
            add_microslice(list, microslice, work->slice->start / EPOCH_NS, error) < 0)
            return -1;
    }
    /* Blocks start in this order, and short ones at the end leave the device idle least. */
    if (list->count > 0)
        qsort(list->storage.data, list->count, sizeof(struct segment), longest_first);
    return 0;
}
