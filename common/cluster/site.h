/* The site's settings for the plugins, the prolog and the epilog. See docs/configuration.md. */
#ifndef CBM_COMMON_CLUSTER_SITE_H
#define CBM_COMMON_CLUSTER_SITE_H

#include "common/config.h"

#include <stdbool.h>

/* Paths are absolute, or empty for what is switched off. */
struct site {
    char path[PATH_MAX];
    char inventory[PATH_MAX], cbmbatch[PATH_MAX], log_file[PATH_MAX], state_folder[PATH_MAX];
    struct configuration database;

    char init_program[PATH_MAX];
    int init_seconds, init_valid_seconds;
    bool init_own_boards, firewall;

    char nvml_library[PATH_MAX]; /* may be a bare file name */
    char reset_program[PATH_MAX];
    int reset_seconds;

    char shared_memory_folder[PATH_MAX];
    bool sweep_shared_memory;
};

/* Reads cbm-site.cfg beside $SLURM_CONF, or else /etc/cbm/cbm-site.cfg. `node` stands for %n in
 * paths. Fails with ERROR_MISSING_INPUT if neither file exists. */
int site_load(struct site *site, const char *node, struct error *error);

#endif
