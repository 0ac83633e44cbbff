/* The checksum by which `cbmbatch verify` knows an output again. */
#ifndef CBM_JOBS_CBMBATCH_CHECKSUM_H
#define CBM_JOBS_CBMBATCH_CHECKSUM_H

#include "common/error.h"
#include "db/attempt.h"

/* A large HDF5 file has checksums of its own, so only its two ends are read, which tell it from
 * other files. The workload verifies the rest. */
int64_t checksum_covered_bytes(const char *format, int64_t size);

/* XXH3 with 64 bits, in hexadecimal. */
int checksum_file(const char *path, const char *format, char checksum[LABEL_SIZE],
                  struct error *error);
/* Returns 0, 1 with both checksums in `error` if they differ, or -1. */
int checksum_compare(const char *path, const char *format, const char *expected,
                     struct error *error);

#endif
