/* The CUDA backend. The threads read a timeslice straight into pinned buffers and on to a device,
 * which decodes, sorts and triggers while they read the next. Timeslices take the devices in turn.
 */
#include "unpacker/detectors/sts/cuda/cuda.h"

#include "common/clock.h"
#include "unpacker/detectors/sts/cuda/staging.h"

#include <stdlib.h>

/* With one timeslice being read, one computed and one fetched. */
enum {
    LANES_AT_WORK = 3,
    DEVICE_BYTES_PER_INPUT_BYTE = 16,
    DEVICE_BYTES_WITH_DUPLICATES = 40,
};

struct pooled_lane {
    struct pooled_lane *next;
    struct lane lane;
    atomic_bool is_taken;
};

struct cuda {
    struct backend backend;
    const struct unpack_settings *settings;
    struct devices devices;
    uint64_t timeslices_begun;
    uint64_t *last_tags;  /* of every channel, through the whole run */
    pthread_mutex_t lock; /* guards the lanes until they are ready */
    struct pooled_lane *lanes;
};

struct state {
    uint64_t turn;
    struct segment_list segments;

    struct pooled_lane *_Atomic lane; /* NULL until it is ready for this timeslice */
};

static struct pooled_lane *take_lane(struct cuda *cuda, const struct device *device)
{
    struct pooled_lane *pooled = cuda->lanes;
    while (pooled && (pooled->is_taken || pooled->lane.device != device))
        pooled = pooled->next;
    if (!pooled && (pooled = calloc(1, sizeof *pooled))) {
        *pooled = (struct pooled_lane){.next = cuda->lanes,
                                       .lane = {.device = device, .tables = &cuda->devices.tables}};
        cuda->lanes = pooled;
    }
    if (pooled)
        pooled->is_taken = true;
    return pooled;
}

static int make_current(const struct device *device, struct error *error)
{
    return device_check(device, cudaSetDevice(device->report->gpu.number), error);
}

static int prepare_lane(struct cuda *cuda, struct workpiece *piece, struct error *error)
{
    struct state *state = piece->state;
    const struct device *device = &cuda->devices.list[state->turn % (uint64_t)cuda->devices.count];
    struct pooled_lane *pooled = take_lane(cuda, device);
    if (!cuda->last_tags)
        cuda->last_tags = calloc(cuda->devices.tables.channel_count + 1, sizeof *cuda->last_tags);
    if (!pooled || !cuda->last_tags)
        return error_no_memory(error);
    if (make_current(device, error) < 0 ||
        device_check(device, lane_prepare(&pooled->lane, piece->slice.raw_size, &state->segments),
                     error) < 0)
        return -1;
    device->report->timeslices++;
    state->lane = pooled;
    return 0;
}

/* The first thread that needs the timeslice's lane prepares it. Makes its device current. */
static struct lane *lane_of(struct backend *backend, struct workpiece *piece, struct error *error)
{
    struct cuda *cuda = (struct cuda *)backend;
    struct state *state = piece->state;
    if (!state->lane) {
        if (devices_wait(&cuda->devices, error) < 0)
            return NULL;
        pthread_mutex_lock(&cuda->lock);
        int status = state->lane ? 0 : prepare_lane(cuda, piece, error);
        pthread_mutex_unlock(&cuda->lock);
        if (status < 0)
            return NULL;
    }
    struct lane *lane = &state->lane->lane;
    return make_current(lane->device, error) < 0 ? NULL : lane;
}

static int begin(struct backend *backend, struct workpiece *piece, struct worker *worker)
{
    struct cuda *cuda = (struct cuda *)backend;
    struct state *state = piece->state;
    state->turn = cuda->timeslices_begun++;
    if (!cuda->devices.is_ready)
        timeslice_prefetch(&piece->slice);
    return segments_make(&state->segments, &piece->slice, worker->links, &worker->error);
}

static int load(struct backend *backend, struct workpiece *piece, size_t first_part,
                size_t part_end, struct worker *worker)
{
    struct lane *lane = lane_of(backend, piece, &worker->error);
    if (!lane)
        return -1;
    double last = clock_seconds();
    int status =
        staging_upload(worker->scratch, lane, &piece->slice, first_part, part_end, &worker->error);
    worker->seconds[STAGE_READ] += clock_lap(&last);
    return status;
}

static int plan(struct backend *backend, struct workpiece *piece, struct worker *worker)
{
    const struct cuda *cuda = (struct cuda *)backend;
    struct lane *lane = lane_of(backend, piece, &worker->error);
    if (!lane ||
        device_check(lane->device,
                     lane_run(lane, cuda->settings, &((struct state *)piece->state)->segments,
                              cuda->last_tags, worker->links, worker->seconds),
                     &worker->error) < 0)
        return -1;
    piece->batch_count =
        backend->only_counts ? 1 : batches_for(lane->digis.count, lane->pulser_count);
    return 0;
}

static cudaError_t download_events(const struct lane *lane, struct events *events)
{
    events->count = lane->events.count;
    CUDA_TRY(cudaMemcpyAsync(events->list, lane->events.list.data,
                             events->count * sizeof *events->list, cudaMemcpyDeviceToHost,
                             lane->stream));
    return cudaStreamSynchronize(lane->stream);
}

static int download(const struct lane *lane, struct device_hits hits, size_t rows, size_t batch,
                    struct digis *digis, struct worker *worker)
{
    size_t count = rows_in_batch(rows, batch);
    if (digis_reserve(digis, count, &worker->error) < 0)
        return -1;
    if (count == 0)
        return 0;
    return device_check(
        lane->device,
        staging_download(worker->scratch, lane, hits, batch * BATCH_DIGIS, count, digis),
        &worker->error);
}

static int unpack(struct backend *backend, struct workpiece *piece, size_t number,
                  struct batch *batch, struct worker *worker)
{
    struct error *error = &worker->error;
    const struct lane *lane = lane_of(backend, piece, error);
    if (!lane)
        return -1;
    double last = clock_seconds();
    if (!backend->only_counts &&
        (download(lane, lane->digis.hits, lane->digis.count, number, &batch->digis, worker) < 0 ||
         download(lane, lane->pulser, lane->pulser_count, number, &batch->pulser, worker) < 0))
        return -1;
    if (batch->ends_timeslice && lane->events.count > 0 &&
        (events_reserve(&batch->events, lane->events.count, error) < 0 ||
         device_check(lane->device, download_events(lane, &batch->events), error) < 0))
        return -1;
    worker->seconds[STAGE_WRITE] += clock_lap(&last);
    return 0;
}

static void end(struct workpiece *piece)
{
    struct state *state = piece->state;
    if (state->lane)
        state->lane->is_taken = false;
    state->lane = NULL;
}

static int wait_for_devices(struct backend *backend, struct error *error)
{
    return devices_wait(&((struct cuda *)backend)->devices, error);
}

static void free_scratch(void *scratch)
{
    staging_free(scratch);
}

static void free_state(void *state)
{
    buffer_free(&((struct state *)state)->segments.storage);
}

static void destroy(struct backend *backend)
{
    struct cuda *cuda = (struct cuda *)backend;
    for (struct pooled_lane *next = NULL; cuda->lanes; cuda->lanes = next) {
        next = cuda->lanes->next;
        lane_free(&cuda->lanes->lane);
        free(cuda->lanes);
    }
    devices_free(&cuda->devices);
    free(cuda->last_tags);
    free(cuda);
}

bool cuda_backend_has_room(const struct backend *backend, uint64_t timeslice_bytes)
{
    const struct devices *devices = &((const struct cuda *)backend)->devices;
    uint64_t factor = devices->tables.timing.compared ? DEVICE_BYTES_WITH_DUPLICATES
                                                      : DEVICE_BYTES_PER_INPUT_BYTE;
    /* Twice, as later timeslices may be larger than the first. */
    for (int i = 0; i < devices->count; i++)
        if (devices->list[i].free_bytes / 2 < factor * timeslice_bytes)
            return false;
    return true;
}

struct backend *cuda_backend_create(const struct unpack_settings *settings,
                                    struct unpack_report *report, struct error *error)
{
    struct cuda *cuda = malloc(sizeof *cuda);
    if (!cuda) {
        error_no_memory(error);
        return NULL;
    }
    *cuda = (struct cuda){.settings = settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    cuda->backend = (struct backend){
        .scratch_size = sizeof(struct staging),
        .state_size = sizeof(struct state),
        .finds_events = true,
        .plans_in_order = settings->rules == RULES_PRODUCTION &&
                          settings->calibration->duplicates != DUPLICATES_OFF,
        .timeslices_at_once = LANES_AT_WORK,
        .waiting_threads = 1,
        .load_bytes = 4 * STAGING_BYTES,
        .wait = wait_for_devices,
        .begin = begin,
        .load = load,
        .plan = plan,
        .unpack = unpack,
        .end = end,
        .free_scratch = free_scratch,
        .free_state = free_state,
        .destroy = destroy,
    };
    if (devices_start(&cuda->devices, settings, report, error) == 0)
        return &cuda->backend;
    free(cuda);
    return NULL;
}
