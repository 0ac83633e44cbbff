/* The means of a run's log without its start, and their standard errors. They follow from the rows
 * alone, so a run that went on from a checkpoint has those of an unbroken one. */
#ifndef CBM_MD_AVERAGES_H
#define CBM_MD_AVERAGES_H

#include "jobs/workloads/md/files/thermo.h"

#define AUTOMATIC_EQUILIBRATION UINT64_MAX

struct estimate {
    double mean;
    double error;      /* NAN if there are too few values */
    bool is_converged; /* they span enough correlation times for the error to hold */
};

/* Block averages. Overwrites `values`, of which there is at least one. */
struct estimate estimate_mean(double *values, size_t count);

/* How many values at the start belong to a transient: at most three quarters of them. */
size_t transient_length(const double *values, size_t count);

struct averages {
    uint64_t first_step; /* of the rows that count */
    size_t rows;
    struct quantities mean, error;
    bool holds_start;  /* the thermostat swings to the end, so the means are no result */
    bool is_converged; /* it does not, and the errors of temperature, potential and pressure hold */
};

/* Leaves out the rows before the step `equilibration`, which is at most the last. The automatic
 * choice leaves out the first half, and more if the transient lasts longer. */
int averages_compute(struct averages *averages, const struct thermo *thermo,
                     const struct model *model, uint64_t equilibration, struct error *error);

#endif
