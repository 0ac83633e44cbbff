/* Runs a program of the site: without a shell, in an almost empty environment, for a limited time.
 */
#ifndef CBM_NODE_COMMAND_H
#define CBM_NODE_COMMAND_H

#include "common/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct site_command {
    const char *const *words; /* ends with NULL */
    int seconds;
    const int *locks; /* a descriptor that it inherits, so that the locks outlive a killed parent */
    bool as_user;     /* with these ids, and the user's other groups */
    uid_t uid;
    gid_t gid;
};

/* Any end but exit code 0 is an error, which quotes the end of the program's output. */
int command_run(const struct site_command *command, struct error *error);

#endif
