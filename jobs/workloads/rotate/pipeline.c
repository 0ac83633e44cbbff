#include "jobs/workloads/rotate/pipeline.h"

#include "common/clock.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* Every block that was taken gets its turn, even after a failure, and exactly one is the last. So
 * the earliest fault is the one reported, and the last block can close the files. */
struct job {
    struct transfer transfer;
    pthread_mutex_t take_lock;
    uint64_t blocks_taken;
    atomic_bool is_exhausted, has_failed;
    pthread_mutex_t turn_lock;
    pthread_cond_t turn_passed;
    uint64_t turn;
};

/* A block under way. */
struct slot {
    struct job *job; /* NULL while it is free */
    struct block block;
    uint64_t number, input_bytes;
    bool is_last, is_running;
    int status;
    struct error error;
};

struct worker {
    struct job *job; /* that it takes from */
    struct slot slots[MOST_LANES_PER_THREAD];
    double seconds[STAGE_KINDS];
};

struct pipeline {
    const struct pipeline_settings *settings;
    struct job *jobs;
    struct worker *workers;
    int worker_count;

    pthread_mutex_t lock; /* for what follows, the workers' `job` and the callbacks */
    size_t next_job, job_end;
    struct tally *tally;
    bool was_interrupted;
};

static struct job *find_job(struct pipeline *pipeline, struct worker *worker)
{
    if (worker->job && !worker->job->is_exhausted)
        return worker->job;
    pthread_mutex_lock(&pipeline->lock);
    struct job *job = NULL;
    if (pipeline->next_job < pipeline->job_end && !pipeline->was_interrupted)
        job = &pipeline->jobs[pipeline->next_job++];
    for (int i = 1; !job && i < pipeline->worker_count; i++) {
        struct job *other =
            pipeline->workers[(worker - pipeline->workers + i) % pipeline->worker_count].job;
        job = other && !other->is_exhausted ? other : NULL;
    }
    worker->job = job;
    pthread_mutex_unlock(&pipeline->lock);
    return job;
}

static int fill(const struct pipeline *pipeline, struct job *job, struct slot *slot)
{
    struct transfer *transfer = &job->transfer;
    if (*transfer->stop)
        return error_set(&slot->error, ERROR_INTERRUPTED, "%s: interrupted",
                         transfer->paths->input);
    if (job->has_failed || (slot->number == 0 && transfer_open(transfer, &slot->error) < 0))
        return -1;
    uint64_t before = transfer->input.bytes;
    int status =
        transfer_take(transfer, &slot->block, pipeline->settings->engine->block_rows, &slot->error);
    slot->input_bytes = transfer->input.bytes - before;
    return status;
}

/* Returns false if another thread was quicker to take the last block. */
static bool take(const struct pipeline *pipeline, struct job *job, struct slot *slot,
                 double *seconds)
{
    const struct engine *engine = pipeline->settings->engine;
    double last = clock_seconds();
    slot->status = lane_prepare(engine, &slot->block.lane, &slot->error);
    seconds[STAGE_STARTUP] += clock_lap(&last);
    pthread_mutex_lock(&job->take_lock);
    if (!job->is_exhausted) {
        last = clock_seconds();
        slot->job = job;
        slot->number = job->blocks_taken++;
        slot->status = slot->status < 0 ? -1 : fill(pipeline, job, slot);
        slot->is_last = slot->status < 0 || slot->block.lane.rows.count < engine->block_rows;
        job->is_exhausted = slot->is_last;
        seconds[STAGE_READ] += clock_lap(&last);
    }
    pthread_mutex_unlock(&job->take_lock);
    return slot->job;
}

/* Leaves the slot free if there is no more work. */
static void start(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
    struct job *job = NULL;
    while ((job = find_job(pipeline, worker)) && !take(pipeline, job, slot, worker->seconds))
        continue;
    slot->is_running = false;
    if (!job || slot->status < 0 || slot->block.lane.rows.count == 0)
        return;
    double last = clock_seconds();
    slot->status = transfer_decode(&job->transfer, &slot->block, &slot->error);
    worker->seconds[STAGE_PARSE] += clock_lap(&last);
    if (slot->status == 0)
        slot->status = lane_start(pipeline->settings->engine, &slot->block.lane, worker->seconds,
                                  &slot->error);
    slot->is_running = slot->status == 0;
}

static void tell_warnings(const struct pipeline_settings *settings, const struct transfer *transfer)
{
    const struct input *input = &transfer->input, *matrices = &transfer->matrices;
    if (input->rows == 0 || *input->warning)
        settings->on_warning(settings->context, input->name,
                             input->rows ? input->warning : "it has no rows");
    if (*matrices->warning)
        settings->on_warning(settings->context, matrices->name, matrices->warning);
}

static void account(struct pipeline *pipeline, const struct slot *slot)
{
    const struct pipeline_settings *settings = pipeline->settings;
    const struct transfer *transfer = &slot->job->transfer;
    struct tally *tally = pipeline->tally;
    pthread_mutex_lock(&pipeline->lock);
    if (slot->status < 0) {
        bool is_interruption = slot->error.kind == ERROR_INTERRUPTED;
        tally->failed_files++;
        if (!is_interruption || !pipeline->was_interrupted)
            settings->on_failure(settings->context, &slot->error);
        pipeline->was_interrupted |= is_interruption;
    } else {
        tally->rows += slot->block.lane.rows.count;
        tally->input_bytes += slot->input_bytes;
        tally->files += slot->is_last;
        tally->output_bytes += slot->is_last ? transfer->output.bytes : 0;
        if (slot->is_last)
            tell_warnings(settings, transfer);
        settings->on_progress(settings->context, tally);
    }
    pthread_mutex_unlock(&pipeline->lock);
}

static void write_in_turn(struct pipeline *pipeline, struct slot *slot)
{
    struct job *job = slot->job;
    struct output *output = &job->transfer.output;
    if (!job->has_failed) {
        if (slot->status == 0)
            slot->status =
                output_write(output, &slot->block.lane.rows, &slot->block.encoded, &slot->error);
        if (slot->status == 0 && slot->is_last)
            slot->status = output_commit(output, pipeline->settings->sync, &slot->error);
        job->has_failed = slot->status < 0;
        account(pipeline, slot);
    }
    if (slot->is_last)
        transfer_close(&job->transfer);
}

/* A thread finishes its blocks in the order in which it took them, so the oldest block of all never
 * waits. */
static void finish(struct pipeline *pipeline, struct worker *worker, struct slot *slot)
{
    struct job *job = slot->job;
    if (slot->is_running)
        slot->status =
            lane_wait(pipeline->settings->engine, &slot->block.lane, worker->seconds, &slot->error);
    double last = clock_seconds();
    if (slot->status == 0)
        slot->status = transfer_encode(&job->transfer, &slot->block, &slot->error);
    worker->seconds[STAGE_FORMAT] += clock_lap(&last);

    pthread_mutex_lock(&job->turn_lock);
    while (job->turn != slot->number)
        pthread_cond_wait(&job->turn_passed, &job->turn_lock);
    last = clock_seconds();
    write_in_turn(pipeline, slot);
    worker->seconds[STAGE_WRITE] += clock_lap(&last);
    job->turn++;
    pthread_cond_broadcast(&job->turn_passed);
    pthread_mutex_unlock(&job->turn_lock);
    slot->job = NULL;
}

static void work(struct pipeline *pipeline, struct worker *worker)
{
    const int count = pipeline->settings->engine->lanes_per_thread;
    for (int newest = 0, idle_rounds = 0; idle_rounds < count; newest = (newest + 1) % count) {
        struct slot *oldest = &worker->slots[(newest + 1) % count];
        start(pipeline, worker, &worker->slots[newest]);
        idle_rounds = worker->slots[newest].job ? 0 : idle_rounds + 1;
        if (oldest->job)
            finish(pipeline, worker, oldest);
    }
}

static void run_jobs(struct pipeline *pipeline)
{
    const struct pipeline_settings *settings = pipeline->settings;
    for (size_t i = 0; i < settings->count; i++)
        pipeline->jobs[i] = (struct job){
            .transfer = {&settings->paths[i], settings->stop, .inverse = settings->inverse},
            .take_lock = PTHREAD_MUTEX_INITIALIZER,
            .turn_lock = PTHREAD_MUTEX_INITIALIZER,
            .turn_passed = PTHREAD_COND_INITIALIZER,
        };
    const size_t at_once = settings->paths[0].output ? settings->count : 1;
    while (pipeline->job_end < settings->count && pipeline->tally->failed_files == 0) {
        pipeline->job_end += at_once;
#pragma omp parallel num_threads(pipeline->worker_count)
        work(pipeline, &pipeline->workers[omp_get_thread_num()]);
    }
}

void pipeline_run(const struct pipeline_settings *settings, struct tally *tally)
{
    const int threads = settings->engine->execution.threads;
    struct pipeline pipeline = {
        .settings = settings,
        .jobs = calloc(settings->count, sizeof *pipeline.jobs),
        .workers = calloc((size_t)threads, sizeof *pipeline.workers),
        .worker_count = threads,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .tally = tally,
    };
    if (pipeline.jobs && pipeline.workers) {
        run_jobs(&pipeline);
    } else {
        struct error error;
        error_no_memory(&error);
        settings->on_failure(settings->context, &error);
    }
    for (int i = 0; pipeline.workers && i < threads; i++) {
        for (int stage = 0; stage < STAGE_KINDS; stage++)
            tally->seconds[stage] += pipeline.workers[i].seconds[stage];
        for (int lane = 0; lane < MOST_LANES_PER_THREAD; lane++)
            block_free(&pipeline.workers[i].slots[lane].block);
    }
    free(pipeline.jobs);
    free(pipeline.workers);
}
