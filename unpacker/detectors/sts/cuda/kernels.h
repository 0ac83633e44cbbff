/* The work on the device, for C. All of it is queued on a stream; a function that gives a count
 * waits for that stream. */
#ifndef CBM_UNPACKER_DETECTORS_STS_CUDA_KERNELS_H
#define CBM_UNPACKER_DETECTORS_STS_CUDA_KERNELS_H

#include "common/compute/cuda_call.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "unpacker/detectors/sts/rules/corrections.h"

/* Starts as {0}. It grows when a larger timeslice comes, and then loses its contents. */
struct device_buffer {
    void *data;
    size_t capacity;
};

cudaError_t device_reserve(struct device_buffer *buffer, size_t size);
/* A failure to free changes no result, so it is not reported. */
void device_release(struct device_buffer *buffer);

/* Digis, or slots for them. */
struct device_hits {
    uint32_t *times, *payloads;
};

/* The time of a slot whose word made no digi. The sort moves such slots to the end. */
#define NO_DIGI UINT32_MAX

/* This bit of a time sorts the pulser stream after the main one, and this bit of a payload marks a
 * slot without a digi. With corrections, if only its time was bad, the rest is its counter. */
#define PULSER_TIME UINT32_C(0x80000000)
#define DROPPED UINT32_C(0x80000000)

/* The channel of a slot that the duplicate rule does not see. */
#define NO_CHANNEL UINT32_MAX

enum {
    SEGMENT_WORDS = 1 << 17,
    SLOT_ALIGNMENT = 32, /* so that a warp stores whole cache lines */
    LANES_AT_WORK = 3,   /* with one timeslice being read, one computed and one fetched */
};

/* The work of one thread block: a microslice, or a piece of a long one. Each word has its own slot
 * in the output, so blocks need not know each other's counts. */
struct segment {
    uint64_t content;   /* of the microslice, in the raw bytes */
    int64_t epoch_zero; /* the start of its cycle, in epochs since the timeslice's origin */
    uint32_t position;  /* among all segments, in input order */
    uint32_t number;    /* within the microslice */
    uint32_t words;     /* after the first two of the microslice */
    uint32_t first_slot;
    uint16_t link;
    bool is_continued;
};

/* Loads start at a multiple of 16 bytes, and slots go with them. */
HOST_DEVICE static inline uint32_t segment_lead(const struct segment *segment)
{
    return (uint32_t)(segment->content + 8) % 16 / 4;
}

HOST_DEVICE static inline uint32_t segment_slots(const struct segment *segment)
{
    return (segment_lead(segment) + segment->words + SLOT_ALIGNMENT - 1) / SLOT_ALIGNMENT *
           SLOT_ALIGNMENT;
}

/* The TS_MSB words of a segment that is continued. */
struct segment_marks {
    uint32_t first, last; /* 0 if it has none */
    uint32_t wraps;
};

struct decode_job {
    const uint8_t *raw; /* with 64 bytes to spare */
    const struct segment *segments;
    struct segment_marks *marks; /* room for one per segment */
    uint32_t segment_count;
    bool has_long_microslice;
    const struct link_table *tables;
    struct device_hits slots;
    struct counters *links; /* added to */

    const struct link_corrections *corrections; /* NULL under the plain rules */
    const bool *masked;
    struct timing timing;
    /* For the duplicate rule, by slot: the channel as a time, the slot as a payload, and the tag.
     */
    struct device_hits channels;
    uint64_t *tags;
};

cudaError_t device_decode(const struct decode_job *job, cudaStream_t stream);

/* Fails if this build has no code for the current device. */
cudaError_t device_probe(void);

struct sort_job {
    struct device_hits hits, spare; /* swapped when the result is in the other */
    uint32_t count;
    struct device_buffer *workspace;
};

/* Stable, by time. */
cudaError_t device_sort(struct sort_job *job, cudaStream_t stream);

/* The same by some bits of the `times`, which may be any keys. */
cudaError_t device_sort_bits(struct sort_job *job, int first_bit, int end_bit, cudaStream_t stream);

/* A sum that 32 bits cannot hold. */
#define TOO_MANY UINT32_MAX

/* Replaces each of `count` numbers, and one more behind them, by the sum of those before it. */
cudaError_t device_sum_up(uint32_t *numbers, uint32_t count, struct device_buffer *workspace,
                          cudaStream_t stream);

/* A pulser digi at the last valid time sorts like an empty slot. This puts it before them. */
cudaError_t device_close_gaps(struct sort_job *job, uint32_t digi_count, cudaStream_t stream);

/* Before the sort by time. `by_channel` has the job's `channels`. Updates `last_tags`, which has an
 * entry for each channel of the tables. */
cudaError_t device_drop_duplicates(const struct decode_job *job, struct sort_job *by_channel,
                                   uint64_t *last_tags, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
