/* The thermodynamic log. It stays in memory and in the checkpoint until the run has ended. */
#ifndef CBM_MD_FILES_THERMO_H
#define CBM_MD_FILES_THERMO_H

#include "common/error.h"
#include "jobs/workloads/md/model.h"

#include <stddef.h>

enum {
    MOST_THERMO_ROWS = 10000000
};

/* Energies are per particle. */
enum quantity {
    QUANTITY_TEMPERATURE,
    QUANTITY_POTENTIAL,
    QUANTITY_KINETIC,
    QUANTITY_TOTAL,
    QUANTITY_PRESSURE,
    QUANTITY_CONSERVED, /* the total, with the thermostat's energy */
    QUANTITY_KINDS
};

extern const char *const quantity_names[QUANTITY_KINDS];

struct quantities {
    double of[QUANTITY_KINDS];
};

/* Checkpoints store these. */
struct thermo_row {
    uint64_t step;
    struct readings readings;
};

/* May start as {0}. */
struct thermo {
    struct thermo_row *rows;
    size_t count, capacity;
};

struct quantities quantities_of(const struct model *model, const struct readings *readings);

int thermo_reserve(struct thermo *thermo, size_t count, struct error *error);
int thermo_add(struct thermo *thermo, struct thermo_row row, struct error *error);
void thermo_free(struct thermo *thermo);

/* As CSV. */
int thermo_write(const struct thermo *thermo, const struct model *model, const char *path,
                 bool sync, struct error *error);

#endif
