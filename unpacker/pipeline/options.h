/* The options of `unpack` that its command, the library and cbmbatch share. */
#ifndef CBM_UNPACKER_PIPELINE_OPTIONS_H
#define CBM_UNPACKER_PIPELINE_OPTIONS_H

#include "common/arguments.h"

/* These decide what an output holds. They include those of all detectors and stages, which are
 * added before `main` starts. */
extern struct option_spec unpack_setting_options[];

/* These decide only how it is made. */
extern const struct option_spec unpack_execution_options[];

#endif
