/* Sweeps the shared memory that a user's programs have left behind. */
#ifndef CBM_NODE_SEGMENTS_H
#define CBM_NODE_SEGMENTS_H

#include <stddef.h>
#include <sys/types.h>

/* Removes the user's POSIX and System V segments that no process has open or attached, and returns
 * their number. Those of root and of system accounts are never touched. */
size_t segments_sweep(uid_t uid);

#endif
