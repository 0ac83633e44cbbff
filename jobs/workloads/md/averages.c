#include "jobs/workloads/md/averages.h"

#include <stdlib.h>

enum {
    FEWEST_BLOCKS = 4,    /* for any error */
    CONVERGED_BLOCKS = 8, /* for one that is itself good to a quarter */
};

/* A cut is only made later if that lowers the squared error by more than chance does. */
static const double SIGNIFICANT_GAIN = 1.5;

/* Of the temperature's variance in the canonical ensemble. */
static const double MOST_EXCESS_VARIANCE = 4;

/* The quantities that are judged. The others follow from them, or only drift by rounding. */
static const enum quantity judged[] = {QUANTITY_TEMPERATURE, QUANTITY_POTENTIAL, QUANTITY_PRESSURE};

/* Welford's running mean and sum of squared deviations. */
struct moments {
    double count, mean, squares;
};

static void add_value(struct moments *moments, double value)
{
    double deviation = value - moments->mean;
    moments->mean += deviation / ++moments->count;
    moments->squares += deviation * (value - moments->mean);
}

static struct moments moments_of(const double *values, size_t count)
{
    struct moments moments = {0};
    for (size_t i = 0; i < count; i++)
        add_value(&moments, values[i]);
    return moments;
}

/* An odd value out is the first. Returns the number of pairs. */
static size_t join_pairs(double *values, size_t count)
{
    const double *pair = values + count % 2;
    for (size_t i = 0; i < count / 2; i++, pair += 2)
        values[i] = (pair[0] + pair[1]) / 2;
    return count / 2;
}

/* Blocks double in length until they are much longer than the correlation time, which the growth of
 * the error gives: until B^3 > 2 N (error of B / error of 1)^4. If none is that long, the largest
 * error is the best guess. */
struct estimate estimate_mean(double *values, size_t count)
{
    struct estimate estimate = {moments_of(values, count).mean, NAN, false};
    double first_variance = 0, length = 1;
    for (size_t blocks = count; blocks >= FEWEST_BLOCKS; blocks = join_pairs(values, blocks)) {
        double variance =
            moments_of(values, blocks).squares / (double)(blocks - 1) * length / (double)count;
        first_variance = length == 1 ? variance : first_variance;
        double growth = variance > first_variance ? variance / first_variance : 1;
        if (length * length * length > 2 * (double)count * growth * growth &&
            blocks >= CONVERGED_BLOCKS)
            return (struct estimate){estimate.mean, sqrt(variance), true};
        estimate.error = fmax(estimate.error, sqrt(variance));
        length *= 2;
    }
    return estimate;
}

static size_t latest_cut(size_t count)
{
    return count * 3 / 4;
}

/* The marginal standard error rule: cut where the mean of the rest has the smallest naive error. */
size_t transient_length(const double *values, size_t count)
{
    struct moments rest = {0};
    double lowest = INFINITY;
    size_t cut = 0;
    for (size_t first = count; first-- > 0;) {
        add_value(&rest, values[first]);
        if (first > latest_cut(count))
            continue;
        double score = rest.squares / (rest.count * rest.count);
        lowest = fmin(lowest, score);
        cut = score <= SIGNIFICANT_GAIN * lowest ? first : cut;
    }
    return cut;
}

/* After a start from a lattice the thermostat swings for thousands of steps. That hardly moves a
 * mean, so it shows only in a temperature that varies more than the ensemble allows. Returns the
 * first row from which it does not, or `count`. */
static size_t swing_length(const double *temperatures, size_t count, const struct model *model)
{
    double expected =
        2 * model->temperature * model->temperature / degrees_of_freedom(model->count);
    double squares = 0;
    size_t cut = count;
    for (size_t first = count; first-- > count / 2;) {
        squares += pow(temperatures[first] - model->temperature, 2);
        if (first <= latest_cut(count) &&
            squares <= MOST_EXCESS_VARIANCE * expected * (double)(count - first))
            cut = first;
    }
    return cut;
}

static void take_column(double *values, const struct thermo *thermo, const struct model *model,
                        size_t first, enum quantity quantity)
{
    for (size_t i = first; i < thermo->count; i++)
        values[i - first] = quantities_of(model, &thermo->rows[i].readings).of[quantity];
}

/* Gives the number of rows if the start never ends. */
static size_t first_row(double *values, const struct thermo *thermo, const struct model *model,
                        uint64_t equilibration)
{
    size_t first = 0;
    if (equilibration != AUTOMATIC_EQUILIBRATION) {
        while (thermo->rows[first].step < equilibration)
            first++;
        return first;
    }
    first = thermo->count / 2;
    for (size_t i = 0; i < sizeof judged / sizeof *judged; i++) {
        take_column(values, thermo, model, 0, judged[i]);
        size_t length = transient_length(values, thermo->count);
        first = length > first ? length : first;
        if (judged[i] == QUANTITY_TEMPERATURE && model->has_thermostat)
            length = swing_length(values, thermo->count, model);
        first = length > first ? length : first;
    }
    return first;
}

int averages_compute(struct averages *averages, const struct thermo *thermo,
                     const struct model *model, uint64_t equilibration, struct error *error)
{
    double *values = calloc(thermo->count, sizeof *values);
    if (!values)
        return error_no_memory(error);
    size_t first = first_row(values, thermo, model, equilibration);
    bool holds_start = first == thermo->count;
    if (holds_start)
        first = thermo->count / 2;
    *averages = (struct averages){
        .first_step = thermo->rows[first].step,
        .rows = thermo->count - first,
        .holds_start = holds_start,
        .is_converged = !holds_start,
    };
    bool is_converged[QUANTITY_KINDS];
    for (enum quantity kind = 0; kind < QUANTITY_KINDS; kind++) {
        take_column(values, thermo, model, first, kind);
        struct estimate estimate = estimate_mean(values, averages->rows);
        averages->mean.of[kind] = estimate.mean;
        averages->error.of[kind] = estimate.error;
        is_converged[kind] = estimate.is_converged;
    }
    for (size_t i = 0; i < sizeof judged / sizeof *judged; i++)
        averages->is_converged &= is_converged[judged[i]];
    free(values);
    return 0;
}
