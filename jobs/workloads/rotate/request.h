/* The command line, checked and turned into a list of files. */
#ifndef CBM_ROTATE_REQUEST_H
#define CBM_ROTATE_REQUEST_H

#include "common/arguments.h"
#include "jobs/workloads/rotate/transfer.h"

/* Starts as {0}. */
struct request {
    struct transfer_paths *paths;
    size_t count;
    const char *folder;   /* of the outputs; NULL for a single file or standard output */
    uint64_t input_bytes; /* 0 if not known */
};

/* Refuses names under which one file would replace another. Creates nothing. Call request_free
 * after a failure too. */
int request_parse(struct request *request, const struct arguments *arguments, struct error *error);
void request_free(struct request *request);

#endif
