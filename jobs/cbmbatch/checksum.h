/* The checksums by which outputs, inputs and records are known again. */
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
/* The same of its size and at most `most_bytes`: of a larger file, blocks spread evenly from its
 * start to its end. "" if it cannot be read. */
void checksum_sample(const char *path, int64_t most_bytes, char checksum[LABEL_SIZE]);
/* Tells most files apart at the cost of three reads. */
void checksum_fingerprint(const char *path, char checksum[LABEL_SIZE]);

/* These add a value to a checksum that starts as 0. All negative numbers count as one. */
uint64_t checksum_add_number(uint64_t checksum, int64_t number);
uint64_t checksum_add_text(uint64_t checksum, const char *text);
void checksum_to_text(uint64_t checksum, char text[LABEL_SIZE]);

/* Returns 0, 1 with both checksums in `error` if they differ, or -1. */
int checksum_compare(const char *path, const char *format, const char *expected,
                     struct error *error);

#endif
