#include "unpacker/backend.h"

#include "common/clock.h"

int backend_load_part(struct workpiece *piece, size_t part, struct worker *worker)
{
    double last = clock_seconds();
    int status = timeslice_load(&piece->slice, &piece->slice.parts[part], &worker->error);
    worker->seconds[STAGE_READ] += clock_lap(&last);
    return status;
}
