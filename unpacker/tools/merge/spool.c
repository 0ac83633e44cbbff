#include "unpacker/tools/merge/spool.h"

#include "unpacker/formats/streams.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct stored_batch {
    uint64_t index, start, ends_timeslice, digis[STREAM_KINDS], events;
};

enum {
    BATCH_ARRAYS = 4 * STREAM_KINDS + 1
};

struct array {
    void *data;
    size_t size;
};

static void list_arrays(const struct batch *batch, struct array *arrays)
{
    for (int stream = 0; stream < STREAM_KINDS; stream++) {
        const struct digis *digis = BATCH_STREAM(batch, stream);
        *arrays++ = (struct array){digis->time, digis->count * sizeof *digis->time};
        *arrays++ = (struct array){digis->channel, digis->count * sizeof *digis->channel};
        *arrays++ = (struct array){digis->adc, digis->count * sizeof *digis->adc};
        *arrays++ = (struct array){digis->module, digis->count * sizeof *digis->module};
    }
    *arrays = (struct array){batch->events.list, batch->events.count * sizeof(struct event)};
}

static int create(struct spool *spool, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.cbmunpack.XXXXXX", spool->folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create a temporary file",
                           spool->folder);
    unlink(path);
    spool->file = fdopen(descriptor, "w+");
    if (spool->file)
        return 0;
    close(descriptor);
    return error_no_memory(error);
}

int spool_put(struct spool *spool, const struct batch *batch, struct error *error)
{
    if (!spool->file && create(spool, error) < 0)
        return -1;
    struct stored_batch stored = {batch->timeslice_index,
                                  batch->timeslice_start,
                                  batch->ends_timeslice,
                                  {batch->digis.count, batch->pulser.count},
                                  batch->events.count};
    struct array arrays[1 + BATCH_ARRAYS] = {{&stored, sizeof stored}};
    list_arrays(batch, arrays + 1);
    bool good = fseeko(spool->file, (off_t)spool->size, SEEK_SET) == 0;
    for (const struct array *array = arrays; good && array <= arrays + BATCH_ARRAYS; array++) {
        good = array->size == 0 || fwrite(array->data, array->size, 1, spool->file) == 1;
        spool->size += array->size;
    }
    if (good && fflush(spool->file) == 0)
        return 0;
    return error_errno(error, ERROR_WRITE, "%s: cannot write a temporary file", spool->folder);
}

static int cannot_read(const struct spool *spool, struct error *error)
{
    return error_errno(error, ERROR_READ, "%s: cannot read a temporary file", spool->folder);
}

int spool_get(struct spool *spool, uint64_t *position, struct batch *batch, struct error *error)
{
    struct stored_batch stored;
    if (fseeko(spool->file, (off_t)*position, SEEK_SET) != 0 ||
        fread(&stored, sizeof stored, 1, spool->file) != 1)
        return cannot_read(spool, error);
    *position += sizeof stored;
    if (digis_reserve(&batch->digis, stored.digis[STREAM_MAIN], error) < 0 ||
        digis_reserve(&batch->pulser, stored.digis[STREAM_PULSER], error) < 0 ||
        events_reserve(&batch->events, stored.events, error) < 0)
        return -1;
    batch->timeslice_index = stored.index;
    batch->timeslice_start = stored.start;
    batch->ends_timeslice = stored.ends_timeslice;
    batch->digis.count = stored.digis[STREAM_MAIN];
    batch->pulser.count = stored.digis[STREAM_PULSER];
    batch->events.count = stored.events;
    struct array arrays[BATCH_ARRAYS];
    list_arrays(batch, arrays);
    for (const struct array *array = arrays; array < arrays + BATCH_ARRAYS; array++) {
        if (array->size > 0 && fread(array->data, array->size, 1, spool->file) != 1)
            return cannot_read(spool, error);
        *position += array->size;
    }
    return 0;
}

void spool_close(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    spool->file = NULL;
}
