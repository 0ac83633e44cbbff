#include "unpacker/core/backend.h"

#include "common/clock.h"

int backend_load_part(struct workpiece *piece, size_t part, struct worker *worker)
{
    double last = clock_seconds();
    int status = timeslice_load(&piece->slice, &piece->slice.parts[part], &worker->error);
    worker->seconds[STAGE_READ] += clock_lap(&last);
    return status;
}

size_t batches_for(size_t digis, size_t pulser_digis)
{
    size_t rows = digis > pulser_digis ? digis : pulser_digis;
    return rows > 0 ? (rows + BATCH_DIGIS - 1) / BATCH_DIGIS : 1;
}

size_t rows_in_batch(size_t rows, size_t batch)
{
    size_t before = batch * BATCH_DIGIS, left = rows > before ? rows - before : 0;
    return left < BATCH_DIGIS ? left : BATCH_DIGIS;
}
