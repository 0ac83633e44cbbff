/* Adds GPUs, licences and nodes to a job, each merged with what the user asked for. */
#ifndef CBM_SPANK_PLUGIN_RESOURCES_H
#define CBM_SPANK_PLUGIN_RESOURCES_H

#include "common/cluster/slurm_versions.h"
#include "spank-plugin/request.h"

/* Replaces a text of the job. The arguments may refer to the old one. */
int job_text_set(char **text, struct error *error, const char *format, ...) PRINTF_LIKE(3);

/* Raises the plan's count to that of Slurm's own options. */
int resources_add_gpus(job_desc_msg_t *job, struct plan *plan, struct error *error);
/* If any of the licences are ours, `*own` becomes that end of the job's list. */
int resources_add_licenses(job_desc_msg_t *job, const struct plan *plan,
                           const struct inventory *inventory, const char **own,
                           struct error *error);
int resources_add_nodes(job_desc_msg_t *job, const struct plan *plan,
                        const struct inventory *inventory, struct error *error);

#endif
