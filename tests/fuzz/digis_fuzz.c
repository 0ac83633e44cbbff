/* CSV and histogram files, which their content tells apart. */
#include "tests/fuzz/digi_file.h"
#include "unpacker/source/file_kind.h"
#include "unpacker/tools/report/sources.h"

#include <stdio.h>
#include <xxhash.h>

/* Else no changed file would get past its checksum. */
static void seal_histograms(struct sample sample, const char *path)
{
    if (sample.size < 2 * sizeof(uint64_t))
        return;
    uint64_t checksum = XXH3_64bits(sample.bytes, sample.size - sizeof checksum);
    FILE *file = fopen(path, "r+");
    demand(file && fseek(file, -(long)sizeof checksum, SEEK_END) == 0 &&
               fwrite(&checksum, sizeof checksum, 1, file) == 1 && fclose(file) == 0,
           "the checksum is replaced");
}

void fuzz(struct sample sample)
{
    const char *path = sample_save(sample, "input");
    if (is_histogram_file(path)) {
        seal_histograms(sample, path);
        make_report(path);
    } else if (file_signature_of(sample.bytes, sample.size)->kind != FILE_HDF5) {
        read_digi_file(path, sample.choice);
    }
}
