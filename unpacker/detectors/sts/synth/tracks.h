/* Straight tracks from the target through a geometry of our own, in which the modules of any
 * cabling form walls of two by two. Lengths are in cm. */
#ifndef CBM_UNPACKER_DETECTORS_STS_SYNTH_TRACKS_H
#define CBM_UNPACKER_DETECTORS_STS_SYNTH_TRACKS_H

#include "unpacker/core/beam.h"
#include "unpacker/detectors/sts/rules/cabling.h"

#include <stdio.h>

/* Of every sensor. The strips of the n side are upright, and those of the p side slanted. */
#define SENSOR_PITCH 0.0058
#define SENSOR_HEIGHT 5.96
#define SENSOR_STEREO_DEGREES 7.5

enum {
    MAX_TRACKS = 1000,
    /* In electrons: the lowest charge that makes a digi, and that of the ADC's whole range. */
    SENSOR_THRESHOLD = 3000,
    SENSOR_CHARGE_RANGE = 75000,
};

struct placed_sensor {
    uint32_t address;
    double x, y, z;
    int x_sign; /* -1 if it faces away, turned about its vertical axis */
};

/* Starts as {0}. */
struct geometry {
    struct placed_sensor *sensors;
    size_t sensor_count;
    int32_t *sensor_of_module; /* by the cabling's number; UNCONNECTED for a pulser board */
};

/* Call geometry_free after a failure too. */
int geometry_make(struct geometry *geometry, const struct cabling *cabling, struct error *error);
void geometry_free(struct geometry *geometry);

struct track {
    double x_slope, y_slope;
};

/* The tracks of a collision are the first draws from what beam_collision gives. */
struct track track_draw(struct random *random);

struct strip_signal {
    uint32_t strip, adc;
};

/* Gives the strips of that side on which the track leaves a digi, and returns their number. */
size_t track_signals(struct track track, const struct placed_sensor *sensor, bool p_side,
                     struct strip_signal signals[2]);

/* Writes a line for each crossing of a track with a sensor in that many microslices, as CSV. */
void write_true_hits(FILE *out, const struct geometry *geometry, const struct beam *beam,
                     uint32_t tracks, uint64_t microslices);

#endif
