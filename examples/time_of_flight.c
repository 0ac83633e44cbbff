/* Builds events, and prints for each its timeslice, its time, and the ns from its first digi of the
 * beam monitor to its first of TOF.
 *
 *   cc time_of_flight.c $(pkg-config --cflags --libs cbmunpack) -o time_of_flight
 *   ./time_of_flight parameters parameters/EventbuildConfig.yaml 2391_node8_0_0000.tsa
 */
#include <cbmunpack.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

/* An event gives rows of its timeslice, which earlier batches have brought. So they are kept. */
struct times {
    double *of;
    size_t count;
};

struct timeslice {
    struct times bmon, tof;
};

static int keep_times(struct times *times, const struct cbmunpack_batch *batch, const char *table)
{
    size_t rows = cbmunpack_row_count(batch, table);
    if (rows == 0)
        return 0;
    double *larger = realloc(times->of, (times->count + rows) * sizeof *larger);
    if (!larger)
        return -1;
    memcpy(larger + times->count, cbmunpack_column(batch, table, "time", CBMUNPACK_DOUBLE),
           rows * sizeof *larger);
    times->of = larger;
    times->count += rows;
    return 0;
}

static const uint32_t *event_column(const struct cbmunpack_batch *batch, const char *name)
{
    return cbmunpack_column(batch, "events", name, CBMUNPACK_UINT32);
}

static int take_batch(void *context, const struct cbmunpack_batch *batch)
{
    struct timeslice *slice = context;
    if (keep_times(&slice->bmon, batch, "bmon") < 0 || keep_times(&slice->tof, batch, "tof") < 0)
        return -1;
    const double *times = cbmunpack_column(batch, "events", "time", CBMUNPACK_DOUBLE);
    const uint32_t *bmon_first = event_column(batch, "bmon_first");
    const uint32_t *bmon_count = event_column(batch, "bmon_count");
    const uint32_t *tof_first = event_column(batch, "tof_first");
    const uint32_t *tof_count = event_column(batch, "tof_count");
    for (size_t i = 0, events = cbmunpack_row_count(batch, "events"); i < events; i++)
        if (bmon_count[i] > 0 && tof_count[i] > 0)
            printf("%" PRIu64 " %.2f %.2f\n", cbmunpack_timeslice_index(batch), times[i],
                   slice->tof.of[tof_first[i]] - slice->bmon.of[bmon_first[i]]);
    if (cbmunpack_ends_timeslice(batch))
        slice->bmon.count = slice->tof.count = 0;
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fprintf(stderr, "usage: time_of_flight PARAMETER_FOLDER EVENT_CONFIG ARCHIVE...\n");
        return EX_USAGE;
    }
    struct cbmunpack *unpacker = cbmunpack_new();
    if (!unpacker)
        return EX_OSERR;
    const char *const options[][2] = {
        {"parameters", argv[1]}, {"event-config", argv[2]}, {"detectors", "sts,bmon,tof"}};
    struct timeslice slice = {{NULL, 0}, {NULL, 0}};
    int status = 0;
    for (size_t i = 0; status == 0 && i < sizeof options / sizeof *options; i++)
        status = cbmunpack_set(unpacker, options[i][0], options[i][1]);
    if (status == 0)
        status = cbmunpack_unpack(unpacker, (const char *const *)argv + 3, (size_t)argc - 3,
                                  take_batch, &slice);
    if (status != 0)
        fprintf(stderr, "time_of_flight: %s\n", cbmunpack_error(unpacker));
    cbmunpack_free(unpacker);
    free(slice.bmon.of);
    free(slice.tof.of);
    return status;
}
