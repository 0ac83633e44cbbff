#include "unpacker/detectors/sts/synth/tracks.h"

#include "unpacker/detectors/sts/parameters/module_index.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    SIDE_STRIPS = MODULE_CHANNELS / 2,
    WALL_SENSORS = 4,
    TRACK_CHARGE = 26000, /* electrons, on each side */
};

static const double WIDTH = SIDE_STRIPS * SENSOR_PITCH;
/* Of SENSOR_STEREO_DEGREES; written out so that every machine makes the same archive. */
static const double STEREO_TANGENT = 0.13165249758739583;
static const double FIRST_WALL = 30, WALL_DISTANCE = 10, OFF_AXIS = 3, LARGEST_SLOPE = 0.15;
/* The charge spreads evenly over this share of a strip, so some tracks give two digis. */
static const double CHARGE_WIDTH = 0.4;

static int32_t place_sensor(struct geometry *geometry, uint32_t address)
{
    for (size_t i = 0; i < geometry->sensor_count; i++)
        if (geometry->sensors[i].address == address)
            return (int32_t)i;
    const size_t number = geometry->sensor_count++, wall = number / WALL_SENSORS;
    const bool is_left = number % 2, is_low = number / 2 % 2;
    geometry->sensors[number] = (struct placed_sensor){
        address, is_left ? -OFF_AXIS : OFF_AXIS, is_low ? -OFF_AXIS : OFF_AXIS,
        FIRST_WALL + WALL_DISTANCE * (double)wall, is_left ? -1 : 1};
    return (int32_t)number;
}

int geometry_make(struct geometry *geometry, const struct cabling *cabling, struct error *error)
{
    geometry->sensors = calloc(cabling->module_count, sizeof *geometry->sensors);
    int32_t *numbers = geometry->sensor_of_module = calloc(cabling->module_count, sizeof *numbers);
    if (!geometry->sensors || !numbers)
        return error_no_memory(error);
    /* At first they only tell which modules have an ASIC that is no pulser. */
    for (const struct cabling_link *link = cabling->links;
         link < cabling->links + cabling->link_count; link++)
        for (size_t i = 0; i < link->elink_count; i++)
            if (link->elinks[i].module != UNCONNECTED && !link->elinks[i].pulser)
                numbers[link->elinks[i].module] = 1;
    for (size_t module = 0; module < cabling->module_count; module++) {
        const uint32_t address = cabling->addresses[module];
        numbers[module] = numbers[module] && is_module_address(address)
                              ? place_sensor(geometry, address)
                              : UNCONNECTED;
    }
    return 0;
}

void geometry_free(struct geometry *geometry)
{
    free(geometry->sensors);
    free(geometry->sensor_of_module);
}

static double draw_slope(struct random *random)
{
    return LARGEST_SLOPE * ((double)(random_bits(random) >> 11) * 0x1p-52 - 1);
}

struct track track_draw(struct random *random)
{
    const double x_slope = draw_slope(random);
    return (struct track){x_slope, draw_slope(random)};
}

/* Gives the place from the sensor's lower left corner. Returns false if the track misses it. */
static bool cross_sensor(struct track track, const struct placed_sensor *sensor, double *x,
                         double *y)
{
    *x = (track.x_slope * sensor->z - sensor->x) * sensor->x_sign + WIDTH / 2;
    *y = track.y_slope * sensor->z - sensor->y + SENSOR_HEIGHT / 2;
    return *x >= 0 && *x < WIDTH && *y >= 0 && *y < SENSOR_HEIGHT;
}

size_t track_signals(struct track track, const struct placed_sensor *sensor, bool p_side,
                     struct strip_signal signals[2])
{
    double x = 0, y = 0;
    if (!cross_sensor(track, sensor, &x, &y))
        return 0;
    /* A slanted strip is numbered where it meets the top edge, and goes around the sensor. */
    const double top = p_side ? x - (SENSOR_HEIGHT - y) * STEREO_TANGENT : x;
    const double start = top / SENSOR_PITCH - CHARGE_WIDTH / 2, first = floor(start);
    const double first_share = fmin((first + 1 - start) / CHARGE_WIDTH, 1);
    size_t count = 0;
    for (int i = 0; i < 2; i++) {
        const double charge = TRACK_CHARGE * (i == 0 ? first_share : 1 - first_share);
        const int adc = (int)((charge - SENSOR_THRESHOLD) * ADC_VALUES / SENSOR_CHARGE_RANGE);
        const int strip = p_side ? ((int)first + i + SIDE_STRIPS) % SIDE_STRIPS : (int)first + i;
        if (adc > 0 && strip >= 0 && strip < SIDE_STRIPS)
            signals[count++] = (struct strip_signal){(uint32_t)strip, (uint32_t)adc};
    }
    return count;
}

static void write_crossings(FILE *out, const struct geometry *geometry, struct track track,
                            uint64_t timeslice, uint64_t time)
{
    double x = 0, y = 0;
    for (const struct placed_sensor *sensor = geometry->sensors;
         sensor < geometry->sensors + geometry->sensor_count; sensor++)
        if (cross_sensor(track, sensor, &x, &y))
            fprintf(out, "%" PRIu64 ",0x%08" PRIx32 ",%" PRIu64 ",%.6f,%.6f,%.6f\n", timeslice,
                    sensor->address, time, track.x_slope * sensor->z, track.y_slope * sensor->z,
                    sensor->z);
}

void write_true_hits(FILE *out, const struct geometry *geometry, const struct beam *beam,
                     uint32_t tracks, uint64_t microslices)
{
    const struct synth_shape *shape = beam->shape;
    const uint64_t timeslice_epochs = (uint64_t)shape->core_microslices * shape->microslice_epochs;
    for (uint64_t epoch = 0; epoch < microslices * shape->microslice_epochs; epoch++) {
        struct random random;
        uint32_t clock = 0;
        if (!beam_collision(beam, SYNTH_START / EPOCH_NS + epoch, &clock, &random))
            continue;
        const uint64_t time =
            epoch % timeslice_epochs * EPOCH_NS + clock_to_ns(clock + COLLISION_CLOCKS / 2);
        for (uint32_t i = 0; i < tracks; i++)
            write_crossings(out, geometry, track_draw(&random), epoch / timeslice_epochs, time);
    }
}
