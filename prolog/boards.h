/* Makes a job's boards ready: initialises what needs it, and records their use. */
#ifndef CBM_PROLOG_BOARDS_H
#define CBM_PROLOG_BOARDS_H

#include "node/hook.h"

/* The boards and their neighbours stay locked until the prolog ends, so that the job's note is
 * there before another prolog looks at them. If this fails, the job must not run. */
int boards_prepare(struct hook_run *run, const struct board_set *own, struct error *error);

#endif
