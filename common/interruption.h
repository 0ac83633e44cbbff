/* Turns SIGINT, SIGTERM and SIGHUP into a flag, so that a program can remove its partial output
 * and say how far it came. */
#ifndef CBM_COMMON_INTERRUPTION_H
#define CBM_COMMON_INTERRUPTION_H

#include <stdatomic.h>

/* Returns the flag. May be called again. A file size limit becomes a write error too. */
const atomic_bool *interruption_watch(void);

#endif
