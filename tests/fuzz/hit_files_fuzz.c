/* The hit finder's file, the Landau table or the cuts. Whatever is accepted must give the same
 * clusters and hits on every backend. */
#include "tests/fuzz/harness.h"
#include "tests/unit/unpacker/support/hit_runs.h"

enum {
    FILES = 3,
    DIGIS = 150,
};

void fuzz(struct sample sample)
{
    const char *paths[FILES] = {"hitfinder.yaml", "landau.txt", "cuts.yaml"};
    paths[sample.choice % FILES] = sample_save(sample, "input");
    struct parameter_file files[FILES] = {0};
    struct hit_setup setup = {0};
    struct error error;
    int status = 0;
    for (size_t i = 0; status == 0 && i < FILES; i++)
        status = parameter_file_read(&files[i], paths[i], MAX_PARAMETER_BYTES,
                                     (struct warning_sink){0}, &error);
    if (status == 0)
        status =
            hit_parameters_read(&setup.finder.parameters, &files[0], &files[1], &files[2], &error);
    if (succeeded(status, &error)) {
        struct random random = {sample.choice};
        setup.finder.parameters.model.rounds_times = sample.choice / FILES % 2;
        hit_setup_connect(&setup);
        draw_digis(&setup, &random, DIGIS, sample.choice << 20);
        const char *fault = compare_hit_backends(&setup, DIGIS / 4, &(struct counters){0});
        demand(!fault, fault);
    }
    hit_setup_free(&setup);
    for (size_t i = 0; i < FILES; i++)
        parameter_file_free(&files[i]);
}
