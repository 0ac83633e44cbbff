/* Compresses the columns of a table as HDF5's shuffle and deflate filters would, but on all threads
 * and with a faster library. The three steps are those of a sink. */
#ifndef CBM_UNPACKER_HDF5_CHUNKS_H
#define CBM_UNPACKER_HDF5_CHUNKS_H

#include "unpacker/core/batch.h"
#include "unpacker/formats/hdf5/hdf5_layout.h"

struct chunker {
    struct column *columns;
    size_t column_count;
    size_t chunk_rows;
    size_t offsets[MAX_COLUMNS + 2]; /* of the columns in a chunk, and its size */
    struct buffer open_chunk;
};

/* `table` must outlive the chunker. */
int chunker_start(struct chunker *chunker, struct stored_table *table, size_t chunk_rows,
                  struct error *error);
void chunker_free(struct chunker *chunker);

/* Takes rows, and adds the chunks that they complete to the batch's `encoded`. Several chunkers
 * may add to one batch. */
int chunker_fill(struct chunker *chunker, void *const *items, size_t count, struct batch *batch,
                 struct error *error);
/* Adds the last chunk, which is not full. */
int chunker_flush(struct chunker *chunker, struct batch *batch, struct error *error);

int chunks_compress(struct batch *batch, struct error *error);
/* Fails as the functions of a column do. */
int chunks_write(const struct batch *batch);

#endif
