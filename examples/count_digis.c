/* Unpacks archives, and prints the number of digis and their mean ADC for each timeslice.
 *
 *   cc count_digis.c $(pkg-config --cflags --libs cbmunpack) -o count_digis
 *   ./count_digis mcbm2022 2391_node8_0_0000.tsa
 */
#include <cbmunpack.h>
#include <inttypes.h>
#include <stdio.h>
#include <sysexits.h>

struct sums {
    uint64_t digis, adc;
};

static int add_batch(void *context, const struct cbmunpack_batch *batch)
{
    struct sums *sums = context;
    const uint8_t *adcs = cbmunpack_adcs(batch);
    size_t count = cbmunpack_digi_count(batch);
    sums->digis += count;
    for (size_t i = 0; i < count; i++)
        sums->adc += adcs[i];
    if (cbmunpack_ends_timeslice(batch)) {
        printf("timeslice %" PRIu64 ": %" PRIu64 " digis, mean ADC %.3f\n",
               cbmunpack_timeslice_index(batch), sums->digis,
               sums->digis ? (double)sums->adc / (double)sums->digis : 0);
        *sums = (struct sums){0};
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: count_digis CABLING ARCHIVE...\n");
        return EX_USAGE;
    }
    struct cbmunpack *unpacker = cbmunpack_new();
    if (!unpacker)
        return EX_OSERR;
    struct sums sums = {0};
    int status = cbmunpack_set(unpacker, "readout", argv[1]);
    if (status == 0)
        status = cbmunpack_unpack(unpacker, (const char *const *)argv + 2, (size_t)argc - 2,
                                  add_batch, &sums);
    if (status != 0)
        fprintf(stderr, "count_digis: %s\n", cbmunpack_error(unpacker));
    cbmunpack_free(unpacker);
    return status;
}
