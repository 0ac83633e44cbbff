/* Keeps the inventory in memory for job_submit, which runs under slurmctld's locks and must not
 * touch a file. A thread of its own reads the files again when they change. */
#ifndef CBM_SPANK_PLUGIN_INVENTORY_WATCH_H
#define CBM_SPANK_PLUGIN_INVENTORY_WATCH_H

#include "common/cluster/inventory.h"

/* May be called again. `complain` hears of each new problem, after which the last good inventory
 * stays in use. */
void inventory_watch_start(void (*complain)(const char *problem));

/* Gives the inventory until inventory_watch_release. If there has never been a good one, it gives
 * an empty one and returns -1; release that too. */
int inventory_watch_hold(const struct inventory **inventory, struct error *error);
void inventory_watch_release(void);

#endif
