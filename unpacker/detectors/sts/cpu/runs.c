#include "unpacker/detectors/sts/cpu/runs.h"

enum {
    WORDS_AT_ONCE = 4096
};

struct cutter {
    struct filter *filter;
    const struct microslice *microslice;
    uint64_t *counts;
    struct run_list *list;
    struct error *error;
};

/* A run with its true epoch, which can be far from the timeslice. */
struct cut {
    uint32_t start, end; /* in words */
    int64_t epoch;
};

static void count_dropped(const struct cutter *cutter, const struct run *run, int reason)
{
    const struct link_table *table = &cutter->filter->tables->links[run->link];
    for (size_t position = 0; position < run->count; position++) {
        uint32_t word = word_at(cutter->filter->raw + run->offset, position);
        uint32_t route = table->route[word_elink(word)];
        cutter->counts[!word_is_hit(word)            ? COUNT_OTHER_WORDS
                       : route == ROUTE_OUT_OF_RANGE ? COUNT_ELINK_RANGE
                       : route == ROUTE_UNCONNECTED  ? COUNT_UNCONNECTED
                                                     : reason]++;
    }
}

static int add_runs(const struct cutter *cutter, const struct cut *cuts, size_t count)
{
    const struct rule_tables *tables = cutter->filter->tables;
    struct run_list *list = cutter->list;
    if (buffer_reserve(&list->storage, (list->count + count) * sizeof(struct run), cutter->error) <
        0)
        return -1;
    for (const struct cut *cut = cuts; cut < cuts + count; cut++) {
        const struct run run = {
            .offset = (cutter->microslice->offset + 4 * (uint64_t)cut->start) & 0xFFFFFFFFFFFF,
            .link = (uint16_t)cutter->microslice->link,
            .count = cut->end - cut->start,
            .epoch = (uint32_t)cut->epoch,
        };
        if (tables->corrections &&
            filter_run(cutter->filter, &run, cut->epoch, cutter->counts, cutter->error) < 0)
            return -1;
        if (cut->epoch >= tables->timing.first_valid && cut->epoch <= tables->timing.last_valid) {
            ((struct run *)list->storage.data)[list->count++] = run;
            list->words += run.count;
            list->lowest_epoch = run.epoch < list->lowest_epoch ? run.epoch : list->lowest_epoch;
            list->highest_epoch = run.epoch > list->highest_epoch ? run.epoch : list->highest_epoch;
        } else if (!tables->corrections) {
            count_dropped(cutter, &run, cut->epoch < 0 ? COUNT_TIME_NEGATIVE : COUNT_TIME_OVERFLOW);
        }
    }
    return 0;
}

static int cut_microslice(const struct cutter *cutter, uint64_t origin)
{
    const uint8_t *content = cutter->filter->raw + cutter->microslice->offset;
    uint32_t words = cutter->microslice->size / 4, mark = word_at(content, 1), start = 2;
    int64_t epoch = cycle_start(cutter->microslice->start) + word_epoch(mark) - (int64_t)origin;
    for (uint32_t done = 2; done < words; done += WORDS_AT_ONCE) {
        uint32_t positions[WORDS_AT_ONCE + 1];
        struct cut cuts[WORDS_AT_ONCE / 2 + 2];
        size_t now = words - done < WORDS_AT_ONCE ? words - done : WORDS_AT_ONCE, count = 0;
        size_t found =
            cutter->filter->kernels->find_epochs(content + 4 * (size_t)done, now, positions);
        /* In sparse data no branch could guess which runs are empty. */
        for (size_t i = 0; i < found; i++) {
            uint32_t end = done + positions[i], next = word_at(content, end);
            cuts[count] = (struct cut){start, end, epoch};
            count += end > start;
            start = end + 1;
            /* A falling value is a wrap, so the step is the difference modulo the cycle. */
            epoch += word_epoch(next - mark);
            mark = next;
        }
        if (add_runs(cutter, cuts, count) < 0)
            return -1;
    }
    return add_runs(cutter, &(struct cut){start, words, epoch}, words > start);
}

int runs_find(struct filter *filter, const struct timeslice *slice, const struct part *part,
              struct run_list *list, struct counters *links, struct error *error)
{
    list->count = list->words = list->highest_epoch = 0;
    list->lowest_epoch = UINT32_MAX;
    for (size_t i = 0; i < part->microslice_count; i++) {
        const struct microslice *microslice = &slice->microslices[part->first_microslice + i];
        const struct cutter cutter = {filter, microslice, links[microslice->link].of, list, error};
        const uint8_t *content = filter->raw + microslice->offset;
        if (!count_microslice(microslice->size, cutter.counts))
            continue;
        if (word_type(word_at(content, 0)) != WORD_EPOCH ||
            word_type(word_at(content, 1)) != WORD_TS_MSB) {
            cutter.counts[COUNT_BAD_START]++;
            cutter.counts[COUNT_DAMAGED_BYTES] += microslice->size;
        } else if (cut_microslice(&cutter, slice->start / EPOCH_NS) < 0) {
            return -1;
        }
    }
    return 0;
}

void run_list_free(struct run_list *list)
{
    buffer_free(&list->storage);
    buffer_free(&list->undecided.channels);
    buffer_free(&list->undecided.runs);
}
