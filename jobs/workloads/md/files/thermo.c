#include "jobs/workloads/md/files/thermo.h"

#include "common/compute/output_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_BYTES = 1 << 16,
    LONGEST_ROW = 32 * (2 + QUANTITY_KINDS)
};

const char *const quantity_names[QUANTITY_KINDS] = {
    [QUANTITY_TEMPERATURE] = "temperature", [QUANTITY_POTENTIAL] = "potential",
    [QUANTITY_KINETIC] = "kinetic",         [QUANTITY_TOTAL] = "total",
    [QUANTITY_PRESSURE] = "pressure",       [QUANTITY_CONSERVED] = "conserved",
};

struct quantities quantities_of(const struct model *model, const struct readings *readings)
{
    const struct heat *heat = &readings->heat;
    double freedom = degrees_of_freedom(model->count), total = readings->potential + heat->kinetic;
    double swing = heat->friction * model->tau;
    double thermostat =
        freedom * model->temperature * (swing * swing / 2 + heat->friction_integral);
    return (struct quantities){{
        [QUANTITY_TEMPERATURE] = 2 * heat->kinetic / freedom,
        [QUANTITY_POTENTIAL] = readings->potential / model->count,
        [QUANTITY_KINETIC] = heat->kinetic / model->count,
        [QUANTITY_TOTAL] = total / model->count,
        [QUANTITY_PRESSURE] = (2 * heat->kinetic + readings->virial) / (3 * box_volume(model->box)),
        [QUANTITY_CONSERVED] = (total + thermostat) / model->count,
    }};
}

int thermo_reserve(struct thermo *thermo, size_t count, struct error *error)
{
    if (count <= thermo->capacity)
        return 0;
    struct thermo_row *rows = reallocarray(thermo->rows, 2 * count, sizeof *rows);
    if (!rows)
        return error_no_memory(error);
    thermo->rows = rows;
    thermo->capacity = 2 * count;
    return 0;
}

int thermo_add(struct thermo *thermo, struct thermo_row row, struct error *error)
{
    if (thermo_reserve(thermo, thermo->count + 1, error) < 0)
        return -1;
    thermo->rows[thermo->count++] = row;
    return 0;
}

void thermo_free(struct thermo *thermo)
{
    free(thermo->rows);
    *thermo = (struct thermo){0};
}

static int write_rows(const struct thermo *thermo, const struct model *model,
                      struct atomic_file *file, struct error *error)
{
    char buffer[BUFFER_BYTES], *end = buffer;
    end += sprintf(end, "step,time");
    for (int kind = 0; kind < QUANTITY_KINDS; kind++)
        end += sprintf(end, ",%s", quantity_names[kind]);
    *end++ = '\n';
    for (size_t i = 0; i < thermo->count; i++) {
        const struct thermo_row *row = &thermo->rows[i];
        struct quantities quantities = quantities_of(model, &row->readings);
        end += sprintf(end, "%" PRIu64 ",%.15g", row->step, (double)row->step * model->dt);
        for (int kind = 0; kind < QUANTITY_KINDS; kind++)
            end += sprintf(end, ",%.17g", quantities.of[kind]);
        *end++ = '\n';
        if (end - buffer < BUFFER_BYTES - LONGEST_ROW)
            continue;
        if (atomic_file_write(file, buffer, (size_t)(end - buffer), error) < 0)
            return -1;
        end = buffer;
    }
    return atomic_file_write(file, buffer, (size_t)(end - buffer), error);
}

int thermo_write(const struct thermo *thermo, const struct model *model, const char *path,
                 bool sync, struct error *error)
{
    struct atomic_file file;
    int status = -1;
    if (output_file_open(&file, path, error) == 0 && write_rows(thermo, model, &file, error) == 0)
        status = output_file_commit(&file, sync, error);
    output_file_close(&file);
    return status;
}
