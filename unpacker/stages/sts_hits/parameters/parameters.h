/* Reads the hit finder's three files, and derives the model and the sensors from them. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_PARAMETERS_PARAMETERS_H
#define CBM_UNPACKER_STAGES_STS_HITS_PARAMETERS_PARAMETERS_H

#include "unpacker/parameters/parameter_file.h"
#include "unpacker/stages/sts_hits/model.h"

/* The files' own values. */

struct asic_parameters {
    int32_t adc_count;
    float dynamic_range, threshold, time_resolution, noise;
};

struct sensor_parameters {
    float height, pitch;
    float stereo_angle[SIDES], lorentz_shift[SIDES]; /* the angles in degrees */
    float rotation[9], translation[3];
};

/* The width of the Landau distribution at the charges 0, step, 2 step and so on. */
struct landau_table {
    float *widths;
    size_t count;
    float step;
};

extern const struct hit_cuts default_hit_cuts;

/* Starts as {0}. */
struct hit_parameters {
    struct hit_model model;
    struct asic_parameters asic;
    size_t sensor_count;
    uint32_t *addresses;
    struct sensor *sensors;
};

/* `cuts` may be NULL. Call hit_parameters_free after a failure too. */
int hit_parameters_read(struct hit_parameters *parameters, struct parameter_file *hit_finder,
                        const struct parameter_file *landau, struct parameter_file *cuts,
                        struct error *error);
void hit_parameters_free(struct hit_parameters *parameters);

/* The steps of that. The first sets all but the model. Free `widths` after a failure too. */
int read_hit_finder_file(struct hit_parameters *parameters, struct parameter_file *file,
                         struct error *error);
int read_landau_table(struct landau_table *table, const struct parameter_file *file,
                      struct error *error);
int read_cuts_file(struct hit_cuts *cuts, struct parameter_file *file, struct error *error);

struct sensor derive_sensor(const struct sensor_parameters *parameters);
/* Leaves `rounds_times` as it is. */
void derive_model(struct hit_model *model, const struct asic_parameters *asic,
                  const struct landau_table *landau, const struct hit_cuts *cuts);

#endif
