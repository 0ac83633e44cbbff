/* Cuts a timeslice into pieces that need nothing from each other.
 *
 * A piece owns the clusters and hits whose times lie in its window. It also reads the digis in a
 * margin on both sides, which is so wide that every cluster near the window comes out whole, and
 * that none which the margin's far edge has cut reaches it. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CPU_PIECES_H
#define CBM_UNPACKER_STAGES_STS_HITS_CPU_PIECES_H

#include "unpacker/core/table.h"
#include "unpacker/stages/sts_hits/model.h"

enum {
    /* A piece's digis and all that is made of them should stay in a core's cache. */
    PIECE_ROWS = 1 << 17,
    /* Clusters are sorted fastest if their times in a piece, margins included, fit this. */
    KEY_TIME_BITS = 22,
};

struct piece {
    size_t window;                  /* its number; a crowded one has several pieces */
    int64_t start, end;             /* the times that it owns */
    int64_t earliest, latest;       /* no time of its clusters lies outside these */
    size_t first_row, row_count;    /* of the digis, with the margins */
    uint32_t first_module, modules; /* in the order of the hit finder's file */
};

/* Starts as {0}. */
struct pieces {
    struct buffer list; /* of struct piece, in the order of their windows */
    size_t count, window_count;
};

/* A piece gets about `piece_rows` digis, if the margins allow that. */
int pieces_plan(struct pieces *pieces, const struct table *digis, size_t module_count,
                const struct hit_model *model, size_t piece_rows, struct error *error);

#endif
