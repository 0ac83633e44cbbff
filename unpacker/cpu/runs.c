#include "unpacker/cpu/runs.h"

enum {
    WORDS_AT_ONCE = 4096
};

struct cutter {
    const uint8_t *raw;
    const struct microslice *microslice;
    const struct link_table *table;
    uint64_t *counts;
    struct run_list *list;
    size_t start;  /* of the open run, in words */
    int64_t epoch; /* of the open run, since the timeslice's origin */
};

static void count_dropped(const struct cutter *cutter, size_t end)
{
    enum counter reason = cutter->epoch < 0 ? COUNT_TIME_NEGATIVE : COUNT_TIME_OVERFLOW;
    for (size_t position = cutter->start; position < end; position++) {
        uint32_t word = word_at(cutter->raw + cutter->microslice->offset, position);
        uint32_t route = cutter->table->route[word_elink(word)];
        cutter->counts[!word_is_hit(word)            ? COUNT_OTHER_WORDS
                       : route == ROUTE_OUT_OF_RANGE ? COUNT_ELINK_RANGE
                       : route == ROUTE_UNCONNECTED  ? COUNT_UNCONNECTED
                                                     : reason]++;
    }
}

/* The list has room for the run. */
static inline void close_run(struct cutter *cutter, size_t end)
{
    struct run_list *list = cutter->list;
    if (cutter->epoch < 0 || cutter->epoch > LAST_EPOCH) {
        count_dropped(cutter, end);
    } else if (end > cutter->start) {
        uint32_t epoch = (uint32_t)cutter->epoch;
        ((struct run *)list->storage.data)[list->count++] = (struct run){
            .offset = (cutter->microslice->offset + 4 * cutter->start) & 0xFFFFFFFFFFFF,
            .link = (uint16_t)cutter->microslice->link,
            .count = (uint32_t)(end - cutter->start),
            .epoch = epoch,
        };
        list->words += end - cutter->start;
        list->lowest_epoch = epoch < list->lowest_epoch ? epoch : list->lowest_epoch;
        list->highest_epoch = epoch > list->highest_epoch ? epoch : list->highest_epoch;
    }
    cutter->start = end + 1;
}

static int cut_microslice(const struct kernels *kernels, struct cutter *cutter, uint64_t origin,
                          struct error *error)
{
    const uint8_t *content = cutter->raw + cutter->microslice->offset;
    size_t words = cutter->microslice->size / 4;
    uint32_t mark = word_at(content, 1);
    cutter->epoch = cycle_start(cutter->microslice->start) + word_epoch(mark) - (int64_t)origin;
    cutter->start = 2;
    for (size_t done = 2; done < words; done += WORDS_AT_ONCE) {
        uint32_t positions[WORDS_AT_ONCE + 1];
        size_t now = words - done < WORDS_AT_ONCE ? words - done : WORDS_AT_ONCE;
        size_t found = kernels->find_epochs(content + 4 * done, now, positions);
        size_t room = (cutter->list->count + found + 1) * sizeof(struct run);
        if (buffer_reserve(&cutter->list->storage, room, error) < 0)
            return -1;
        for (size_t i = 0; i < found; i++) {
            close_run(cutter, done + positions[i]);
            /* A falling value is a wrap, so the step is the difference modulo the cycle. */
            uint32_t next = word_at(content, done + positions[i]);
            cutter->epoch += word_epoch(next - mark);
            mark = next;
        }
    }
    close_run(cutter, words);
    return 0;
}

int runs_find(const struct kernels *kernels, const struct link_table *tables,
              const struct timeslice *slice, const struct part *part, struct run_list *list,
              struct counters *links, struct error *error)
{
    *list = (struct run_list){.storage = list->storage, .lowest_epoch = LAST_EPOCH};
    for (size_t i = 0; i < part->microslice_count; i++) {
        const struct microslice *microslice = &slice->microslices[part->first_microslice + i];
        struct cutter cutter = {.raw = slice->raw.data,
                                .microslice = microslice,
                                .table = &tables[microslice->link],
                                .counts = links[microslice->link].of,
                                .list = list};
        const uint8_t *content = cutter.raw + microslice->offset;
        if (!count_microslice(microslice->size, cutter.counts))
            continue;
        if (word_type(word_at(content, 0)) != WORD_EPOCH ||
            word_type(word_at(content, 1)) != WORD_TS_MSB)
            cutter.counts[COUNT_BAD_START]++;
        else if (cut_microslice(kernels, &cutter, slice->start / EPOCH_NS, error) < 0)
            return -1;
    }
    return 0;
}
