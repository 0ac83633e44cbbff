/* Times the thesis' decode kernels, ours, and a plain copy, with all data on the device. */
#include "tests/bench/designs/thesis_kernels.cuh"

extern "C" {
#include "unpacker/detectors/sts/cuda/segments.h"
}

#include <algorithm>
#include <cstdio>
#include <vector>

namespace
{

/* Ten times the largest L2 cache. */
constexpr size_t COPY_BYTES = size_t{512} << 20;

/* A timeslice on the device. Its memory is released with the process. */
struct resident {
    span_job theirs;
    decode_job ours;
    size_t slot_count;
};

struct design {
    const char *name;
    cudaError_t (*launch)(const resident &slice);
};

const design designs[] = {
    {"one thread per microslice",
     [](const resident &slice) {
         uint32_t blocks = (slice.theirs.span_count + SERIAL_THREADS - 1) / SERIAL_THREADS;
         thread_per_microslice<<<blocks, SERIAL_THREADS>>>(slice.theirs);
         return cudaGetLastError();
     }},
    {"one decoding thread per block",
     [](const resident &slice) {
         decoder_per_block<<<slice.theirs.span_count, STAGING_THREADS>>>(slice.theirs);
         return cudaGetLastError();
     }},
    {"block scan, one word per thread",
     [](const resident &slice) {
         word_per_thread<<<slice.theirs.span_count, SCAN_THREADS>>>(slice.theirs);
         return cudaGetLastError();
     }},
    {"ours", [](const resident &slice) { return device_decode(&slice.ours, nullptr); }},
};

template <typename Item> cudaError_t allocate(Item *&items, size_t size)
{
    void *memory = nullptr;
    CUDA_TRY(cudaMalloc(&memory, size));
    items = static_cast<Item *>(memory);
    return cudaMemset(memory, 0, size);
}

template <typename Item> cudaError_t upload(const Item *&items, const void *source, size_t size)
{
    constexpr size_t SPARE_BYTES = 64; /* as device_decode wants them */
    Item *memory = nullptr;
    CUDA_TRY(allocate(memory, size + SPARE_BYTES));
    items = memory;
    return cudaMemcpy(memory, source, size, cudaMemcpyHostToDevice);
}

cudaError_t make_resident(resident &resident, const sample &sample, size_t number,
                          const segment_list &segments)
{
    const timeslice &slice = sample.slices[number];
    size_t link_count = sample.cabling.link_count;
    decode_job &ours = resident.ours;
    resident.slot_count = std::max<size_t>(segments.slots, slice.raw_size / 4);
    ours.segment_count = segments.count;
    ours.has_long_microslice = segments.has_long_microslice;
    CUDA_TRY(upload(ours.raw, slice.raw.data, slice.raw_size));
    CUDA_TRY(upload(ours.segments, segments.storage.data, segments.count * sizeof(segment)));
    CUDA_TRY(upload(ours.tables, sample.tables, link_count * sizeof(link_table)));
    CUDA_TRY(allocate(ours.marks, segments.count * sizeof(segment_marks)));
    CUDA_TRY(allocate(ours.links, link_count * sizeof(counters)));
    CUDA_TRY(allocate(ours.slots.times, resident.slot_count * sizeof(uint32_t)));
    CUDA_TRY(allocate(ours.slots.payloads, resident.slot_count * sizeof(uint32_t)));
    resident.theirs = {reinterpret_cast<const uint32_t *>(ours.raw), nullptr,
                       static_cast<uint32_t>(slice.microslice_count), ours.tables, ours.slots};
    return upload(resident.theirs.spans, sample.spans[number],
                  slice.microslice_count * sizeof(span));
}

/* The median round after a warm-up. All are queued at once, so the device never waits for us. */
template <typename Round> cudaError_t time_rounds(int rounds, double &seconds, Round round)
{
    std::vector<cudaEvent_t> ends(rounds + 1);
    for (cudaEvent_t &end : ends)
        CUDA_TRY(cudaEventCreate(&end));
    for (cudaEvent_t end : ends) {
        CUDA_TRY(round());
        CUDA_TRY(cudaEventRecord(end));
    }
    CUDA_TRY(cudaDeviceSynchronize());
    std::vector<float> milliseconds(rounds);
    for (int i = 0; i < rounds; i++)
        CUDA_TRY(cudaEventElapsedTime(&milliseconds[i], ends[i], ends[i + 1]));
    for (cudaEvent_t end : ends)
        CUDA_TRY(cudaEventDestroy(end));
    std::sort(milliseconds.begin(), milliseconds.end());
    seconds = milliseconds[rounds / 2] / 1e3;
    return cudaSuccess;
}

cudaError_t digest_slots(const resident &slice, digest &found)
{
    std::vector<uint32_t> times(slice.slot_count), payloads(slice.slot_count);
    size_t size = slice.slot_count * sizeof(uint32_t);
    CUDA_TRY(cudaMemcpy(times.data(), slice.ours.slots.times, size, cudaMemcpyDeviceToHost));
    CUDA_TRY(cudaMemcpy(payloads.data(), slice.ours.slots.payloads, size, cudaMemcpyDeviceToHost));
    for (size_t slot = 0; slot < slice.slot_count; slot++)
        if (times[slot] != NO_DIGI)
            digest_add(&found, times[slot], payloads[slot]);
    return cudaSuccess;
}

cudaError_t run_design(const design &design, const std::vector<resident> &slices, int rounds,
                       double &seconds, digest &found)
{
    /* No design may pass with what the one before it wrote. */
    for (const resident &slice : slices)
        for (uint32_t *column : {slice.ours.slots.times, slice.ours.slots.payloads})
            CUDA_TRY(cudaMemset(column, 0xFF, slice.slot_count * sizeof *column));
    CUDA_TRY(time_rounds(rounds, seconds, [&] {
        for (const resident &slice : slices)
            CUDA_TRY(design.launch(slice));
        return cudaSuccess;
    }));
    for (const resident &slice : slices)
        CUDA_TRY(digest_slots(slice, found));
    return cudaSuccess;
}

/* Copies real words, as zeros can move faster. */
cudaError_t time_copy(const uint8_t *words, size_t size, int rounds, double &seconds)
{
    uint8_t *source = nullptr, *target = nullptr;
    CUDA_TRY(allocate(source, COPY_BYTES));
    CUDA_TRY(allocate(target, COPY_BYTES));
    for (size_t filled = 0; filled < COPY_BYTES; filled += size)
        CUDA_TRY(cudaMemcpy(source + filled, words, std::min(size, COPY_BYTES - filled),
                            cudaMemcpyDeviceToDevice));
    return time_rounds(rounds, seconds, [&] {
        return cudaMemcpyAsync(target, source, COPY_BYTES, cudaMemcpyDeviceToDevice);
    });
}

int check(cudaError_t status, const char *step, error *error)
{
    return status == cudaSuccess
               ? 0
               : error_set(error, ERROR_INTERNAL, "%s: %s", step, cudaGetErrorString(status));
}

int upload_sample(const sample &sample, std::vector<resident> &slices, error *error)
{
    std::vector<counters> links(sample.cabling.link_count);
    segment_list segments = {};
    int status = 0;
    for (size_t i = 0; status == 0 && i < sample.count; i++) {
        timeslice_work work = {};
        work.slice = &sample.slices[i];
        work.microslices = work.slice->microslices;
        work.microslice_count = work.slice->microslice_count;
        status = segments_make(&segments, &work, links.data(), error);
        if (status == 0)
            status = check(make_resident(slices[i], sample, i, segments), "upload", error);
    }
    buffer_free(&segments.storage);
    return status;
}

int measure(const sample *sample, int rounds, error *error)
{
    cudaDeviceProp device;
    cudaError_t status = cudaGetDeviceProperties(&device, 0);
    if (status != cudaSuccess)
        return error_set(error, ERROR_UNAVAILABLE, "no GPU: %s", cudaGetErrorString(status));
    std::vector<resident> slices(sample->count);
    double seconds = 0;
    if (upload_sample(*sample, slices, error) < 0 ||
        check(time_copy(slices[0].ours.raw, sample->slices[0].raw_size, rounds, seconds), "copy",
              error) < 0)
        return -1;
    printf("\"device\": \"%s\", \"copy_bytes_per_second\": %.0f, \"seconds\": {", device.name,
           2.0 * COPY_BYTES / seconds);
    for (const design &design : designs) {
        digest found = {};
        if (check(run_design(design, slices, rounds, seconds, found), design.name, error) < 0 ||
            digest_check(sample, &found, design.name, error) < 0)
            return -1;
        printf("%s\"%s\": %.9f", &design == designs ? "" : ", ", design.name, seconds);
    }
    printf("}, ");
    return 0;
}

} // namespace

int main(int argc, char **argv)
{
    return sample_main(argc, argv, measure);
}
