/* The parts of cbmbatch licenses. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_LICENSES_H
#define CBM_JOBS_CBMBATCH_COMMANDS_LICENSES_H

#include "common/cluster/inventory.h"

#include <stdint.h>

enum holding {
    FREE,
    PERHAPS_HELD, /* a hidden job has GPUs of this node */
    HELD
};

/* A board or a GPU. */
struct device {
    struct gpu_name license;
    const char *node;
    const struct board *board; /* NULL for a GPU */
    int64_t init_time;         /* or LICENSE_DIRTY */
    enum holding holding;
    uint64_t job; /* its holder, or 0 if there is none or Slurm hides it */
    char user[64];
};

/* The boards in the inventory's order, then the GPUs. */
struct devices {
    const struct inventory *inventory;
    struct device *items;
    size_t count;
    size_t *first_gpu; /* of each node, in `items` */
};

/* NULL if there is none. */
struct device *devices_find(const struct devices *devices, const char *license);

/* licenses_slurm.c */

void licenses_print_line(const struct inventory *inventory);
int licenses_find_holders(struct devices *devices, struct error *error);
/* Says each difference between Slurm and the inventory. Any is an error. */
int licenses_check_slurm(const struct inventory *inventory, struct error *error);

#endif
