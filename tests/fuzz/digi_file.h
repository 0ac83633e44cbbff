/* What the targets for digi files do with one. */
#ifndef CBM_TESTS_FUZZ_DIGI_FILE_H
#define CBM_TESTS_FUZZ_DIGI_FILE_H

#include "tests/fuzz/harness.h"

/* Reads it to its end, as the sample's choice says. Returns whether it was accepted. */
bool read_digi_file(const char *path, unsigned choice);

/* Also takes a histogram file. */
void make_report(const char *path);

#endif
