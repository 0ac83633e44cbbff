/* The options that cbmbatch hands on to `cbmunpack unpack`, which checks their values. */
#ifndef CBM_COMMON_UNPACK_OPTIONS_H
#define CBM_COMMON_UNPACK_OPTIONS_H

#include "common/arguments.h"

/* These decide what an output holds. */
extern const struct option_spec unpack_setting_options[];

/* These decide only how it is made. */
extern const struct option_spec unpack_execution_options[];

#endif
