/* Keeps all but a job's user from its boards. Each job has an nftables table, inet cbm_job_ID,
 * which is made and removed in one transaction. */
#ifndef CBM_NODE_FIREWALL_H
#define CBM_NODE_FIREWALL_H

#include "common/cluster/board_set.h"

#include <stdint.h>
#include <sys/types.h>

/* Both may be called again. */
int firewall_reserve(uint32_t job_id, uid_t uid, const struct board_set *boards,
                     const struct inventory *inventory, struct error *error);
int firewall_release(uint32_t job_id, struct error *error);

#endif
