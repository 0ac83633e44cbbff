/* Prints some columns of the hits through the library's functions for any table.
 *
 * usage: dump_hits FILE.h5 | dump_hits ARCHIVE PARAMETERS RUN */
#include <cbmunpack.h>

#include <inttypes.h>
#include <stdio.h>

static int print_hits(void *context, const struct cbmunpack_batch *batch)
{
    (void)context;
    const uint32_t *addresses = cbmunpack_table_addresses(batch, "hits");
    const uint16_t *modules = cbmunpack_column(batch, "hits", "module", CBMUNPACK_UINT16);
    const uint32_t *times = cbmunpack_column(batch, "hits", "time", CBMUNPACK_UINT32);
    const float *x = cbmunpack_column(batch, "hits", "x", CBMUNPACK_FLOAT);
    for (size_t i = 0; i < cbmunpack_row_count(batch, "hits"); i++)
        printf("%" PRIu64 ",0x%08" PRIx32 ",%" PRIu32 ",%.9g\n", cbmunpack_timeslice_index(batch),
               addresses[modules[i]], times[i], x[i]);
    /* What is not there gives nothing. */
    return cbmunpack_column(batch, "hits", "x", CBMUNPACK_DOUBLE) ||
           cbmunpack_column(batch, "hits", "w", CBMUNPACK_FLOAT) ||
           cbmunpack_row_count(batch, "tracks") || cbmunpack_table_addresses(batch, "tof") ||
           cbmunpack_table_origin(batch, "hits") != cbmunpack_timeslice_origin(batch);
}

int main(int count, char **words)
{
    struct cbmunpack *unpacker = cbmunpack_new();
    int status = !unpacker;
    if (status == 0 && count == 2)
        status = cbmunpack_read(unpacker, words[1], print_hits, NULL);
    else if (status == 0)
        status = count != 4 || cbmunpack_set(unpacker, "parameters", words[2]) ||
                 cbmunpack_set(unpacker, "run", words[3]) ||
                 cbmunpack_set(unpacker, "hits", NULL) ||
                 cbmunpack_unpack(unpacker, (const char *const *)words + 1, 1, print_hits, NULL);
    cbmunpack_free(unpacker);
    return status;
}
