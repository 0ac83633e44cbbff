#include "unpacker/stages/sts_hits/parameters/parameters.h"

#include "unpacker/stages/sts_hits/formulas.h"

#include <stdlib.h>

const struct hit_cuts default_hit_cuts = {
    .digi_ns = -1, .digi_sigmas = 3, .cluster_ns = -1, .cluster_sigmas = 4};

static enum stereo_form form_of(const float angle[SIDES])
{
    const float parallel_within = 0.5F, straight_within = 0.001F; /* degrees */
    if (fabsf(angle[FRONT] - angle[BACK]) < parallel_within)
        return PARALLEL;
    if (fabsf(angle[FRONT]) < straight_within)
        return STRAIGHT_FRONT;
    return fabsf(angle[BACK]) < straight_within ? STRAIGHT_BACK : BOTH_SLANTED;
}

struct sensor derive_sensor(const struct sensor_parameters *parameters)
{
    const float radians_per_degree = (float)(M_PI / 180);
    struct sensor sensor = {.form = form_of(parameters->stereo_angle),
                            .width = (float)STRIPS * parameters->pitch,
                            .height = parameters->height,
                            .pitch = parameters->pitch};
    /* In double precision, since the last bit of tanf differs between libraries. */
    for (int side = 0; side < SIDES; side++) {
        double angle = parameters->stereo_angle[side] * radians_per_degree;
        sensor.tangent[side] = (float)tan(angle);
        sensor.cosine[side] = (float)cos(angle);
        sensor.lorentz_shift[side] = parameters->lorentz_shift[side];
    }
    sensor.slope = (sensor.form == STRAIGHT_BACK ? 0 : sensor.tangent[BACK]) -
                   (sensor.form == STRAIGHT_FRONT ? 0 : sensor.tangent[FRONT]);
    if (sensor.form == BOTH_SLANTED)
        sensor.variance_factor = 1 / sensor.slope / sensor.slope;
    memcpy(sensor.rotation, parameters->rotation, sizeof sensor.rotation);
    memcpy(sensor.translation, parameters->translation, sizeof sensor.translation);
    return sensor;
}

/* Like CbmRoot, this does not interpolate within the first step. */
static float landau_width(const struct landau_table *table, float charge)
{
    const float *widths = table->widths, step = table->step;
    const size_t last = table->count - 1;
    if (charge <= step)
        return widths[0];
    if (charge > step * (float)last)
        return widths[last];
    size_t above = (size_t)ceilf(charge / step);
    float low = (float)(above - 1) * step, low_width = widths[above > last ? last : above - 1];
    float high = (float)above * step, high_width = widths[above > last ? last : above];
    return low_width + (charge - low) * (high_width - low_width) / (high - low);
}

static void derive_time_errors(float *errors, float resolution)
{
    errors[0] = 0;
    errors[1] = resolution;
    errors[2] = resolution * 0.70710678F;
    float sum = resolution + resolution;
    for (int size = 3; size <= STRIPS; size++) {
        sum += resolution;
        errors[size] = sum / (float)size / sqrtf((float)size);
    }
}

/* Times are whole ns. */
static int32_t window_within(float limit)
{
    return limit >= 0 ? (int32_t)limit : -1;
}

void derive_model(struct hit_model *model, const struct asic_parameters *asic,
                  const struct landau_table *landau, const struct hit_cuts *cuts)
{
    const float step = asic->dynamic_range / (float)asic->adc_count;
    const float resolution = asic->time_resolution;
    for (int adc = 0; adc < ADC_VALUES; adc++) {
        model->charge[adc] = asic->threshold + step * ((float)adc + 0.5F);
        float width = landau_width(landau, model->charge[adc]);
        model->charge_variance[adc] = width * width + asic->noise * asic->noise + step * step / 12;
    }
    derive_time_errors(model->time_error, resolution);
    model->cuts = *cuts;
    model->link_window =
        window_within(cuts->digi_ns > 0 ? cuts->digi_ns : cuts->digi_sigmas * 1.4142F * resolution);
    model->pair_window =
        window_within(fminf(time_cut(cuts, joint_time_error(resolution, resolution)),
                            time_ceiling(resolution, resolution)));
}

/* The errors take a charge to the fourth power. */
static bool has_finite_errors(const struct hit_model *model)
{
    for (uint32_t first = 0; first < ADC_VALUES; first++)
        for (uint32_t last = 0; last < ADC_VALUES; last++)
            if (!isfinite(error_of_two(model, first, last)))
                return false;
    return true;
}

int hit_parameters_read(struct hit_parameters *parameters, struct parameter_file *hit_finder,
                        const struct parameter_file *landau, struct parameter_file *cuts,
                        struct error *error)
{
    struct landau_table table = {0};
    struct hit_cuts values = default_hit_cuts;
    bool is_read = read_hit_finder_file(parameters, hit_finder, error) == 0 &&
                   read_landau_table(&table, landau, error) == 0 &&
                   (!cuts || read_cuts_file(&values, cuts, error) == 0);
    if (is_read)
        derive_model(&parameters->model, &parameters->asic, &table, &values);
    free(table.widths);
    if (!is_read || has_finite_errors(&parameters->model))
        return is_read ? 0 : -1;
    error_set(error, ERROR_DAMAGED, "%s and %s give charges beyond the range of single precision",
              hit_finder->path, landau->path);
    return error_remedy(error, "give dynamicRange, threshold, noise and the widths in electrons");
}

void hit_parameters_free(struct hit_parameters *parameters)
{
    free(parameters->addresses);
    free(parameters->sensors);
}
