/* What the designs under comparison share: a few timeslices in memory, the decoding of one word,
 * and the check of a result against libcbmunpack's. */
#ifndef CBM_TESTS_BENCH_SAMPLE_H
#define CBM_TESTS_BENCH_SAMPLE_H

#ifdef __cplusplus
#define _Static_assert static_assert /* for the C headers below */
extern "C" {
#endif

#include "unpacker/detectors/sts/rules/tables.h"
#include "unpacker/source/timeslice.h"

/* The designs take them in turn, so that none finds its input in a cache. */
enum {
    FEWEST_TIMESLICES = 2,
    MOST_TIMESLICES = 3,
};

struct cursor {
    int64_t cycle; /* its first epoch, counted from the timeslice's origin */
    uint32_t mark; /* the last TS_MSB word */
};

/* A microslice. It has no words if the rules drop it. */
struct span {
    uint64_t first_word; /* in the raw bytes, after the two words that open the microslice */
    uint32_t words, link;
    struct cursor start;
};

struct hit {
    uint32_t time, payload;
};

/* Of a set of digis, in any order. */
struct digest {
    uint64_t digis, checksum;
};

struct sample {
    struct cabling cabling;
    struct link_table *tables;
    struct timeslice slices[MOST_TIMESLICES];
    struct span *spans[MOST_TIMESLICES]; /* one per microslice */
    size_t count;
    uint64_t bytes; /* of STS data */
    struct digest expected;
};

/* Returns whether the word made a digi. */
HOST_DEVICE static inline bool decode_word(struct cursor *cursor, uint32_t word,
                                           const uint32_t *routes, struct hit *hit)
{
    if (word_type(word) == WORD_TS_MSB) {
        cursor->cycle += word < cursor->mark ? CYCLE_EPOCHS : 0;
        cursor->mark = word;
        return false;
    }
    uint32_t route = routes[word_elink(word)];
    int64_t time =
        (cursor->cycle + word_epoch(cursor->mark)) * EPOCH_NS + clock_to_ns(word_clock(word));
    hit->time = (uint32_t)time;
    hit->payload = route ^ (word >> WORD_ADC_SHIFT & PAYLOAD_FROM_WORD);
    return word_is_hit(word) && route < ROUTE_UNCONNECTED && time >= 0 && time < TIME_LIMIT;
}

void digest_add(struct digest *digest, uint32_t time, uint32_t payload);
int digest_check(const struct sample *sample, const struct digest *found, const char *design,
                 struct error *error);

/* The whole of a program that is called with ARCHIVE CABLING ROUNDS. It prints a JSON object, to
 * which `measure` adds members. Returns the exit code. */
int sample_main(int argc, char **argv,
                int (*measure)(const struct sample *sample, int rounds, struct error *error));

#ifdef __cplusplus
}
#endif
#endif
