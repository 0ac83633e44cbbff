/* The timeslices of any number of digi files, in the order of their indices.
 *
 * A first pass lists them. The second reads each file once more from start to end, so that its
 * checksums count. A timeslice that is passed before its turn waits in a spool, and so does the
 * rest of a file that cannot stay open. */
#ifndef CBM_UNPACKER_TIMELINE_H
#define CBM_UNPACKER_TIMELINE_H

#include "unpacker/formats/reader.h"
#include "unpacker/tools/merge/spool.h"

#include <stdatomic.h>

struct timeline_entry {
    uint64_t index;
    uint64_t spool_position;
    uint32_t file;
    bool is_sorted; /* by time */
};

struct timeline_file {
    const char *path;
    size_t next_entry, end_entry; /* those that the second pass has yet to read */
    struct open_file *open;
};

/* The caller sets the first four, and the rest starts as zero. */
struct timeline {
    struct module_table *modules; /* numbers the modules of all batches; may be shared */
    const atomic_bool *stop;      /* may be NULL */
    bool takes_any_order;         /* as in a reader */
    struct spool spool;

    struct timeline_file *files;
    size_t file_count;
    struct timeline_entry *entries; /* file by file */
    size_t count;
    uint64_t digis;                /* in all, or somewhat more */
    struct timeline_entry **order; /* by index; equal ones stay as they were added */
    size_t done;                   /* of them */

    size_t open_count, most_open;
    struct batch passing;
    struct buffer file_storage, entry_storage;
};

/* Reads a fresh reader to its end. Only its path must outlive the call. */
int timeline_add(struct timeline *timeline, struct digi_reader *reader, struct error *error);

/* Ends the first pass. */
int timeline_sort(struct timeline *timeline, struct error *error);

/* How many timeslices from `order[position]` on have that index. */
size_t timeline_count_index(const struct timeline *timeline, size_t position, uint64_t index);

/* Returns 1, or 0 after the last batch, or -1. A file has passed all checks once its last batch
 * has been given. */
int timeline_next(struct timeline *timeline, struct batch *batch, struct error *error);

void timeline_free(struct timeline *timeline);

#endif
