/* Compares the digis of two files. Timeslices are paired by their index, and the order of the digis
 * within one does not count: CbmRoot leaves that of equal times to chance. */
#ifndef CBM_UNPACKER_DIFF_H
#define CBM_UNPACKER_DIFF_H

#include "unpacker/core/json.h"
#include "unpacker/formats/module_table.h"
#include "unpacker/formats/streams.h"

enum {
    SIDES = 2
};

struct diff_options {
    const char *paths[SIDES];
    const char *spool_folder; /* used only if a file's timeslices are out of order */
    bool only_common;         /* leave out timeslices that one file lacks */
};

struct lone_digi {
    uint64_t timeslice;
    uint32_t time, address;
    unsigned channel, adc;
};

struct tally {
    uint64_t digis;
    uint64_t lone; /* without a partner in the other file */
};

/* One stream of one file. */
struct stream_tally {
    struct tally total, modules[MAX_MODULES];
    struct lone_digi first_lone;
};

struct diff_report {
    struct module_table modules;
    struct diff_side {
        struct stream_tally streams[STREAM_KINDS];
        uint64_t lone_timeslices, first_lone_timeslice; /* with digis */
        json_t *settings;                               /* NULL if they are not known */
        bool has_pulser;
    } sides[SIDES];
    int stream_count;    /* the pulser stream is compared if both files have one */
    uint64_t timeslices; /* in both */
    bool order_differs;  /* somewhere; it means little unless the digis agree */

    /* Timeslices whose start both files know, but differently. */
    uint64_t shifted_timeslices, first_shifted, first_shifted_starts[SIDES];
};

/* Returns NULL if a file is not whole, or on any other failure. */
struct diff_report *diff_files(const struct diff_options *options, struct error *error);
void diff_report_free(struct diff_report *report);

#endif
