/* The text inputs of track-rotate. The size of the pieces must not change the numbers. */
#include "jobs/workloads/rotate/input.h"
#include "tests/fuzz/harness.h"

#include <math.h>
#include <xxhash.h>

enum {
    MOST_ROWS = 64
};

/* Gives a digest of the numbers, or 0 if the text is refused. */
static uint64_t read_rows(const char *path, const struct form_choice *choice, size_t wanted)
{
    static const atomic_bool never = false;
    static struct piece piece;
    double values[WIDEST_FORM * MOST_ROWS];
    uint64_t digest = 1;
    struct error error;
    struct input input = {0};
    int status = input_open(&input, path, choice, &never, &error);
    for (piece.count = wanted; status == 0 && input.form && piece.count == wanted;) {
        status = input_take(&input, &piece, wanted, values, MOST_ROWS, &error);
        if (status == 0)
            status = input_decode(&input, &piece, values, MOST_ROWS, &error);
        for (size_t row = 0; status == 0 && row < piece.count; row++)
            for (size_t column = 0; column < input.form->count; column++) {
                const double *value = &values[column * MOST_ROWS + row];
                demand(isfinite(*value), "a number is finite");
                digest = XXH3_64bits_withSeed(value, sizeof *value, digest);
            }
    }
    input_close(&input);
    return succeeded(status, &error) ? digest : 0;
}

void fuzz(struct sample sample)
{
    const struct form_choice *choices[] = {&tracks_choice, &positions_choice, &matrices_choice};
    const struct form_choice *choice = choices[sample.choice % 3];
    const char *path = sample_save(sample, "input.txt");
    uint64_t in_large_pieces = read_rows(path, choice, MOST_ROWS);
    uint64_t row_by_row = read_rows(path, choice, 1);
    demand(!in_large_pieces || in_large_pieces == row_by_row, "the pieces change no number");
}
