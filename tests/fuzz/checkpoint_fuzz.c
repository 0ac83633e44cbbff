/* The checkpoints of lj-md, with mended digests, and the first steps of a run from one. */
#include "jobs/workloads/md/simulation.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* The bits of the choice. */
enum {
    USES_REFERENCE = 1,
    KEEPS_DIGESTS = 2
};

/* The layout of the sample in tests/data. */
enum {
    PARTS_DIGEST_AT = 176,
    HEADER_DIGEST_AT = 184,
    HEADER_BYTES = 192,
    ARRAY_BYTES = 32 * sizeof(struct triple),
    ROWS_AT = HEADER_BYTES + 3 * ARRAY_BYTES
};

static void seal(uint8_t *bytes, size_t size)
{
    uint64_t digest = 0;
    for (size_t at = HEADER_BYTES; at < ROWS_AT; at += ARRAY_BYTES)
        digest = XXH3_64bits_withSeed(bytes + at, ARRAY_BYTES, digest);
    digest = XXH3_64bits_withSeed(bytes + ROWS_AT, size - ROWS_AT, digest);
    memcpy(bytes + PARTS_DIGEST_AT, &digest, sizeof digest);
    digest = XXH3_64bits(bytes, HEADER_DIGEST_AT);
    memcpy(bytes + HEADER_DIGEST_AT, &digest, sizeof digest);
}

static void save_checkpoint(struct sample sample)
{
    uint8_t *bytes = malloc(sample.size + 1);
    demand(bytes, "there is memory for the checkpoint");
    sample.bytes = memcpy(bytes, sample.bytes, sample.size);
    if (sample.size >= ROWS_AT && !(sample.choice & KEEPS_DIGESTS))
        seal(bytes, sample.size);
    sample_save(sample, "input.checkpoint");
    free(bytes);
}

static void watch(void *context, const struct simulation *simulation)
{
    (void)context;
    demand(simulation->record.thermo.count > 0, "the log has a row");
}

void fuzz(struct sample sample)
{
    static const atomic_bool never = false;
    save_checkpoint(sample);
    struct error error;
    struct simulation simulation = {
        .placement.execution = {.backend = sample.choice & USES_REFERENCE ? BACKEND_REFERENCE
                                                                          : BACKEND_CPU,
                                .threads = 1},
        .stop = &never,
        .on_progress = watch,
    };
    demand(settings_read(&simulation.settings, "job.cfg", &(struct arguments){0}, &error) == 0 &&
               settings_complete(&simulation.settings, &error) == 0 &&
               simulation_prepare(&simulation, &error) == 0,
           "the scratch folder has job.cfg");
    succeeded(simulation_run(&simulation, &error), &error);
    simulation_free(&simulation);
}
