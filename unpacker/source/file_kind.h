/* Tells files apart by their first bytes. */
#ifndef CBM_UNPACKER_FILE_KIND_H
#define CBM_UNPACKER_FILE_KIND_H

#include <stdbool.h>
#include <stddef.h>

#define CSV_HEADER "timeslice,time,address,channel,adc"
#define HISTOGRAM_SIGNATURE "CBMHIST\n"

enum {
    TYPED_BYTES = 49,         /* of a Boost archive tell an .rra file from the others */
    CSV_HEADER_WITHIN = 4096, /* bytes; a title may stand above it */
};

enum file_kind {
    FILE_ARCHIVE,
    FILE_HDF5,
    FILE_RRA,
    FILE_CSV,
    FILE_HISTOGRAMS,
    FILE_OTHER
};

struct file_signature {
    enum file_kind kind;
    const char *description; /* "a ROOT file"; NULL if nothing is known */
    const char *bytes;
    size_t size;
};

const struct file_signature *file_signature_of(const void *start, size_t size);

/* Only a regular file is looked into, so that a pipe loses nothing. */
const struct file_signature *file_signature_at(const char *path);

bool file_holds_digis(const char *path);

#endif
