/* What the targets for the parameters of unpack share. */
#ifndef CBM_TESTS_FUZZ_PARAMETER_USE_H
#define CBM_TESTS_FUZZ_PARAMETER_USE_H

#include "common/arguments.h"
#include "tests/fuzz/harness.h"

extern const struct option_spec *const unpack_tables[];

/* Options of unpack, of which the second names the file "input". */
struct parameter_use {
    const char *rules, *option;
};

void read_parameter_file(struct sample sample, struct parameter_use use);

#endif
