#include "unpacker/detectors/sts/cuda/staging.h"

_Static_assert(BATCH_DIGIS * sizeof(uint32_t) <= STAGING_BYTES, "a buffer takes a column");

/* Waits until the next buffer is free. */
static cudaError_t take_buffer(struct staging *staging, uint8_t **buffer)
{
    if (!staging->memory)
        CUDA_TRY(cudaHostAlloc((void **)&staging->memory, STAGING_BUFFERS * STAGING_BYTES,
                               cudaHostAllocPortable));
    unsigned number = staging->next = (staging->next + 1) % STAGING_BUFFERS;
    *buffer = staging->memory + number * STAGING_BYTES;
    cudaEvent_t event = staging->busy_until[number];
    staging->busy_until[number] = NULL;
    return event ? cudaEventSynchronize(event) : cudaSuccess;
}

/* The last buffer stays in use until the lane's stream has come this far. */
static cudaError_t keep_busy(struct staging *staging, const struct lane *lane)
{
    cudaEvent_t *event = &staging->events[staging->next][lane->device->position];
    if (!*event)
        CUDA_TRY(cudaEventCreateWithFlags(event, cudaEventDisableTiming));
    CUDA_TRY(cudaEventRecord(*event, lane->stream));
    staging->busy_until[staging->next] = *event;
    return cudaSuccess;
}

static cudaError_t send(struct staging *staging, const struct lane *lane, const uint8_t *buffer,
                        const struct part *piece)
{
    CUDA_TRY(cudaMemcpyAsync((uint8_t *)lane->buffers[LANE_RAW].data + piece->offset, buffer,
                             piece->size, cudaMemcpyHostToDevice, lane->stream));
    return keep_busy(staging, lane);
}

static int upload_span(struct staging *staging, const struct lane *lane,
                       const struct timeslice *slice, struct part span, struct error *error)
{
    /* Pieces of one size leave no crumb for a last copy. */
    for (uint64_t pieces = (span.size + STAGING_BYTES - 1) / STAGING_BYTES; pieces > 0; pieces--) {
        struct part piece = span;
        piece.size = span.size / pieces;
        uint8_t *buffer = NULL;
        if (device_check(lane->device, take_buffer(staging, &buffer), error) < 0 ||
            timeslice_copy(slice, &piece, buffer, error) < 0 ||
            device_check(lane->device, send(staging, lane, buffer, &piece), error) < 0)
            return -1;
        span.offset += piece.size;
        span.position += piece.size;
        span.size -= piece.size;
    }
    return 0;
}

int staging_upload(struct staging *staging, const struct lane *lane, const struct timeslice *slice,
                   size_t first_part, size_t part_end, struct error *error)
{
    for (size_t next = first_part; next < part_end;) {
        struct part span = slice->parts[next++];
        for (; next < part_end && slice->parts[next].offset == span.offset + span.size &&
               slice->parts[next].position == span.position + span.size;
             next++)
            span.size += slice->parts[next].size;
        if (upload_span(staging, lane, slice, span, error) < 0)
            return -1;
    }
    return 0;
}

static void fill_columns(const uint32_t *times, const uint32_t *payloads, size_t count,
                         struct digis *digis)
{
    uint16_t *channel = digis->channel, *module = digis->module;
    uint8_t *adc = digis->adc;
    uint32_t *time = digis->time;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        time[i] = times[i] & ~PULSER_TIME;
        module[i] = payload_module(payloads[i]);
        channel[i] = payload_channel(payloads[i]);
        adc[i] = payload_adc(payloads[i]);
    }
}

cudaError_t staging_download(struct staging *staging, const struct lane *lane,
                             struct device_hits hits, size_t first, size_t count,
                             struct digis *digis)
{
    const uint32_t *sources[] = {hits.times, hits.payloads};
    uint8_t *buffers[2];
    size_t size = count * sizeof(uint32_t);
    for (int i = 0; i < 2; i++) {
        CUDA_TRY(take_buffer(staging, &buffers[i]));
        CUDA_TRY(cudaMemcpyAsync(buffers[i], sources[i] + first, size, cudaMemcpyDeviceToHost,
                                 lane->stream));
    }
    CUDA_TRY(keep_busy(staging, lane));
    CUDA_TRY(cudaEventSynchronize(staging->busy_until[staging->next]));
    fill_columns((const uint32_t *)buffers[0], (const uint32_t *)buffers[1], count, digis);
    digis->count = count;
    return cudaSuccess;
}

/* A failure to free changes no result, so it is not reported. */
void staging_free(struct staging *staging)
{
    for (int i = 0; i < STAGING_BUFFERS; i++) {
        if (staging->busy_until[i])
            cudaEventSynchronize(staging->busy_until[i]);
        for (int device = 0; device < MAX_DEVICES; device++)
            if (staging->events[i][device])
                cudaEventDestroy(staging->events[i][device]);
    }
    if (staging->memory)
        cudaFreeHost(staging->memory);
}
