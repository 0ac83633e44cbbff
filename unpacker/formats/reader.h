/* Reads a digi file of any of our formats from start to end, and checks it on the way. */
#ifndef CBM_UNPACKER_READER_H
#define CBM_UNPACKER_READER_H

#include "unpacker/core/digis.h"
#include "unpacker/core/json.h"
#include "unpacker/formats/link_tables.h"
#include "unpacker/formats/module_table.h"

enum file_maker {
    MADE_BY_UNKNOWN,
    MADE_BY_UNPACK,
    MADE_BY_MERGE
};

struct digi_reader {
    const char *path;
    const struct reader_format *format;
    enum file_maker maker;
    json_t *description;     /* see description.h; NULL if the format has none */
    json_t *settings;        /* as description_settings gives them; NULL if they are not known */
    json_t *header;          /* what else it says of itself; may be NULL */
    const char *caveat;      /* what alone is known to be whole, if damage can stay unseen */
    struct buffer addresses; /* uint32_t, by module; it covers the batches read so far */
    size_t module_count;
    bool has_pulser;
    bool has_events; /* it was made with a trigger */

    /* The caller may set these before the first batch. */
    bool skips_digis;     /* it needs no main stream */
    bool takes_any_order; /* a falling time is neither damage nor a new timeslice */
};

/* Returns NULL on failure. `path` must outlive the reader. */
struct digi_reader *digi_reader_open(const char *path, struct error *error);

/* Returns 1, or 0 at the end of a whole file, or -1. Some damage shows only at the end. */
int digi_reader_next(struct digi_reader *reader, struct batch *batch, struct error *error);

/* Reads to the end, and counts digis and timeslices. */
int digi_reader_count(struct digi_reader *reader, struct counters *counters, struct error *error);

/* Only for a reader with a description. Free the tables after a failure too. */
int digi_reader_links(struct digi_reader *reader, struct link_tables *tables, struct error *error);

/* Takes NULL. */
void digi_reader_close(struct digi_reader *reader);

/* For the formats. Their readers start with a digi_reader, and are zeroed before `start`. Their
 * errors leave out the file's name. */
struct reader_format {
    const char *name;
    size_t reader_size;
    int (*start)(struct digi_reader *reader, struct error *error);
    int (*next)(struct digi_reader *reader, struct batch *batch, struct error *error);
    void (*release)(struct digi_reader *reader); /* also after a failed start */
    int (*links)(struct digi_reader *reader, struct link_tables *tables, struct error *error);
};

extern const struct reader_format hdf5_reader_format, rra_reader_format, csv_reader_format;

/* Brings `addresses` up to date, for a format that has no list of its modules. */
int digi_reader_show_modules(struct digi_reader *reader, const struct module_table *modules,
                             struct error *error);

/* For a file from a later release. Returns -1. */
int digi_reader_refuse_version(uint64_t version, int newest, struct error *error);

#endif
