#include "unpacker/stages/sts_hits/cpu/pieces.h"

#include "unpacker/detectors/sts/sts_tables.h"

#include <sys/param.h>

enum {
    LONGEST_WINDOW = 1 << (KEY_TIME_BITS - 1),
    MARGINS_PER_WINDOW = 4, /* at least, which bounds the work that is done twice */
    CROWDED = 4,            /* a window with this many pieces' digis is split by modules */
};

static size_t first_row_from(const struct table *digis, int64_t time)
{
    const uint32_t *times = sts_columns(digis).time;
    size_t low = 0;
    for (size_t high = digis->rows; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int add_window(struct pieces *pieces, struct piece piece, size_t module_count,
                      size_t piece_rows, struct error *error)
{
    size_t parts = MIN(module_count, piece.row_count / (CROWDED * piece_rows) + 1);
    if (buffer_reserve(&pieces->list, (pieces->count + parts) * sizeof piece, error) < 0)
        return -1;
    piece.window = pieces->window_count++;
    for (size_t part = 0; part < parts; part++) {
        piece.first_module = (uint32_t)(module_count * part / parts);
        piece.modules = (uint32_t)(module_count * (part + 1) / parts) - piece.first_module;
        ((struct piece *)pieces->list.data)[pieces->count++] = piece;
    }
    return 0;
}

int pieces_plan(struct pieces *pieces, const struct table *digis, size_t module_count,
                const struct hit_model *model, size_t piece_rows, struct error *error)
{
    pieces->count = pieces->window_count = 0;
    if (digis->rows == 0)
        return 0;
    const uint32_t *times = sts_columns(digis).time;
    const int64_t rounding = time_rounding(model, times[digis->rows - 1]);
    const int64_t margin = window_margin(model, rounding);
    struct piece piece = {0};
    while ((piece.first_row = first_row_from(digis, piece.end - margin)) < digis->rows) {
        piece.start = MAX(piece.end, times[piece.first_row] - margin);
        size_t last_row = first_row_from(digis, piece.start) + piece_rows;
        int64_t length = last_row < digis->rows ? times[last_row] - piece.start : LONGEST_WINDOW;
        piece.end = piece.start + MAX(MIN(length, LONGEST_WINDOW), MARGINS_PER_WINDOW * margin);
        piece.row_count = first_row_from(digis, piece.end + margin) - piece.first_row;
        piece.earliest = MAX(times[piece.first_row] - rounding, 0);
        piece.latest = times[piece.first_row + piece.row_count - 1] + rounding;
        if (add_window(pieces, piece, module_count, piece_rows, error) < 0)
            return -1;
    }
    return 0;
}
