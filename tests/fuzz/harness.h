/* What the fuzz targets share. An input's first byte chooses the parser and its settings, and the
 * rest is the file. A target runs in a scratch folder. See CONTRIBUTING.md. */
#ifndef CBM_TESTS_FUZZ_HARNESS_H
#define CBM_TESTS_FUZZ_HARNESS_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sample {
    unsigned choice;
    const uint8_t *bytes;
    size_t size;
};

/* Each target defines it. */
void fuzz(struct sample sample);

/* Replaces that file with the sample, and returns `path`. */
const char *sample_save(struct sample sample, const char *path);
/* For the caller to free. */
char *sample_text(struct sample sample);

/* Unless it holds, the fuzzer stops and keeps the input. */
void demand(bool holds, const char *what);
/* Bad input may fail, but with a message, and not for want of memory or as a fault of ours. */
bool succeeded(int status, const struct error *error);

#endif
