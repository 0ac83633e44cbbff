#include "unpacker/pipeline/pipeline.h"

#include "unpacker/pipeline/board.h"

#include <omp.h>
#include <stdlib.h>

static bool is_finished(struct board *board, struct worker *worker)
{
    const atomic_bool *stop = board->settings->stop;
    if (stop && *stop && !board->must_stop) {
        error_set(&worker->error, ERROR_INTERRUPTED, "interrupted");
        board_fail(board, &worker->error);
    }
    return board->must_stop || (board->inputs_ended && !board->slots && !board->tickets);
}

static void work(struct board *board)
{
    struct worker worker = {
        .links = allocate_private(board->settings->cabling->link_count * sizeof *worker.links),
        .scratch = allocate_private(board->backend->scratch_size),
    };
    pthread_mutex_lock(&board->lock);
    board->threads = omp_get_num_threads();
    if (!worker.links || !worker.scratch) {
        error_no_memory(&worker.error);
        board_fail(board, &worker.error);
    }
    while (!is_finished(board, &worker))
        if (!board_do_job(board, &worker))
            pthread_cond_wait(&board->changed, &board->lock);
    for (int stage = 0; stage < STAGE_KINDS; stage++)
        board->report->seconds[stage] += worker.seconds[stage];
    pthread_cond_broadcast(&board->changed);
    pthread_mutex_unlock(&board->lock);

    if (worker.scratch && board->backend->free_scratch)
        board->backend->free_scratch(worker.scratch);
    free(worker.scratch);
    free(worker.links);
}

int pipeline_run(const struct unpack_settings *settings, struct backend *backend, struct sink *sink,
                 struct unpack_report *report, struct error *error)
{
    struct sink counting_only = {0};
    struct board board = {
        .settings = settings,
        .backend = backend,
        .sink = sink ? sink : &counting_only,
        .report = report,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .event_builder = {.trigger = &settings->trigger, .events_only = settings->events_only},
        .error = error,
    };
    backend->only_counts = !sink;
    if (inputs_open(&board.inputs, settings, error) < 0)
        return -1;
        /* The thread that reads a feed mostly waits for it. */
#pragma omp parallel num_threads(report->threads + backend->waiting_threads + !!settings->feed)
    work(&board);

    if (board.threads < report->threads)
        report->threads = board.threads;
    inputs_close(&board.inputs);
    if (!board.must_stop)
        report->archive_bytes = inputs_passed_bytes(&board.inputs);
    board_update_report(&board);
    event_builder_free(&board.event_builder);
    board_free_lists(&board);
    return board.has_error ? -1 : 0;
}
