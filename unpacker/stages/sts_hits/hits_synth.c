/* The hit finder's files for synthetic archives, from the geometry of their tracks. */
#include "unpacker/detectors/sts/synth/sts_synth.h"
#include "unpacker/stages/sts_hits/sts_hits.h"

#include <inttypes.h>

enum {
    LANDAU_STEP = 4000,
    CHARGE_PER_WIDTH = 8,
};

struct state {
    const struct geometry *geometry;
};

/* Without sensors there are no files. */
static int open_simulation(struct simulator *simulator, struct loader *loader, struct error *error)
{
    (void)loader, (void)error;
    struct state *state = simulator->state;
    state->geometry = sts_simulated_geometry(simulator->first);
    simulator->has_no_files = !state->geometry || state->geometry->sensor_count == 0;
    return 0;
}

static void write_hit_finder_file(FILE *out, const void *memory)
{
    const struct geometry *geometry = ((const struct state *)memory)->geometry;
    fprintf(out,
            "asic: {nAdc: %d, dynamicRange: %d, threshold: %d, timeResolution: 5, deadTime: 800,\n"
            "       noise: 1000, zeroNoiseRate: 0}\n"
            "nChannels: %d\n"
            "modules:\n",
            ADC_VALUES, SENSOR_CHARGE_RANGE, SENSOR_THRESHOLD, MODULE_CHANNELS);
    for (const struct placed_sensor *sensor = geometry->sensors;
         sensor < geometry->sensors + geometry->sensor_count; sensor++)
        fprintf(out,
                "  - {address: 0x%08" PRIx32 ", dY: %g, pitch: %g, stereoF: 0, stereoB: %g,\n"
                "     lorentzF: 0, lorentzB: 0,\n"
                "     localToGlobal: {rotation: [%d, 0, 0, 0, 1, 0, 0, 0, %d], "
                "translation: [%g, %g, %g]}}\n",
                sensor->address, SENSOR_HEIGHT, SENSOR_PITCH, SENSOR_STEREO_DEGREES, sensor->x_sign,
                sensor->x_sign, sensor->x, sensor->y, sensor->z);
}

static void write_landau_table(FILE *out, const void *state)
{
    (void)state;
    for (int charge = 0; charge < SENSOR_THRESHOLD + SENSOR_CHARGE_RANGE + LANDAU_STEP;
         charge += LANDAU_STEP)
        fprintf(out, "%d %d\n", charge, charge / CHARGE_PER_WIDTH);
}

const struct simulation sts_hits_simulation = {
    .files = {{.spec = &hit_finder_file, .write = write_hit_finder_file},
              {.spec = &landau_file, .write = write_landau_table, .takes_no_comment = true}},
    .state_size = sizeof(struct state),
    .open = open_simulation,
};
