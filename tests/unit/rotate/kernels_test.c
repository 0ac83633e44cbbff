/* The arithmetic of every backend. CBM_TEST_CUDA=1 demands a GPU; otherwise its test is skipped
 * without one. */
#include "jobs/workloads/rotate/engine.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const double TOLERANCE = 1e-14;

enum {
    ROWS = 8189, /* no multiple of a vector */
    WIDEST = 12
};

struct table {
    double at[WIDEST][ROWS];
};

static struct table tracks, given, found, expected;

static double draw_angle(size_t row)
{
    static const double reaches[] = {2 * M_PI, 2 * M_PI, 1e-9, 1e3, 1e7, 1e22, 1e300};
    if (row % 8 == 7)
        return M_PI_2 * (double)(lrand48() % 9 - 4);
    return reaches[row % 8] * (2 * drand48() - 1);
}

static int draw_tracks(void **state)
{
    (void)state;
    srand48(1);
    for (size_t row = 0; row < ROWS; row++) {
        tracks.at[0][row] = draw_angle(row);
        tracks.at[1][row] = draw_angle(row / 8);
        double scale = pow(10, (double)(lrand48() % 201 - 100));
        for (size_t i = 2; i < 5; i++)
            tracks.at[i][row] = scale * (2 * drand48() - 1) * (lrand48() % 4 ? 1 : 1e-12);
    }
    return 0;
}

/* APPLY_ONE_MATRIX takes the matrix of the first row. */
static void run(const struct engine *engine, enum operation operation, bool inverse,
                const struct table *in, struct table *out)
{
    struct lane lane = {0};
    struct error error;
    double seconds[STAGE_KINDS] = {0};
    assert_int_equal(lane_prepare(engine, &lane, &error), 0);
    struct rows *rows = &lane.rows;
    rows->count = ROWS;
    rows->operation = operation;
    rows->inverse = inverse;
    for (size_t i = 0; i < MOST_COLUMNS * rows->stride; i++)
        rows->values[i] = NAN;
    for (size_t i = 0; i < 9; i++)
        rows->matrix[i] = in->at[3 + i][0];
    for (size_t i = 0; i < rows_input_columns(rows); i++)
        memcpy(rows->values + i * rows->stride, in->at[i], sizeof in->at[i]);
    assert_int_equal(lane_start(engine, &lane, seconds, &error), 0);
    assert_int_equal(lane_wait(engine, &lane, seconds, &error), 0);
    for (size_t i = 0; i < rows_output_columns(rows); i++)
        memcpy(out->at[i], rows_output(rows) + i * rows->stride, sizeof out->at[i]);
    lane_free(&lane);
}

static double length_at(const struct table *table, size_t column, size_t row)
{
    return hypot(hypot(table->at[column][row], table->at[column + 1][row]),
                 table->at[column + 2][row]);
}

/* Compares the vectors that start in those columns. */
static void assert_close(const struct table *a, size_t a_column, const struct table *b,
                         size_t b_column)
{
    for (size_t row = 0; row < ROWS; row++) {
        double distance = 0;
        for (size_t i = 0; i < 3; i++)
            distance = hypot(distance, a->at[a_column + i][row] - b->at[b_column + i][row]);
        if (!(distance <= TOLERANCE * length_at(b, b_column, row)))
            fail_msg("row %zu is off by %g of its length", row,
                     distance / length_at(b, b_column, row));
    }
}

static void check_agreement(const struct engine *engine, const struct engine *reference)
{
    run(reference, MAKE_MATRICES, false, &tracks, &found);
    memcpy(given.at[0], tracks.at[2], 3 * sizeof given.at[0]);
    memcpy(given.at[3], found.at[0], 9 * sizeof given.at[0]);
    for (enum operation operation = MAKE_MATRICES; operation <= APPLY_ONE_MATRIX; operation++) {
        const struct table *in = operation < APPLY_MATRICES ? &tracks : &given;
        for (int inverse = 0; inverse < 2; inverse++) {
            run(engine, operation, inverse, in, &found);
            run(reference, operation, inverse, in, &expected);
            for (size_t i = 0; i < (operation == MAKE_MATRICES ? 9U : 3U); i += 3)
                assert_close(&found, i, &expected, i);
        }
    }
}

static void check_lengths_and_inverse(const struct engine *engine)
{
    run(engine, ROTATE_BY_ANGLES, false, &tracks, &found);
    for (size_t row = 0; row < ROWS; row++)
        assert_true(fabs(length_at(&found, 0, row) / length_at(&tracks, 2, row) - 1) <= TOLERANCE);
    given = tracks;
    memcpy(given.at[2], found.at[0], 3 * sizeof given.at[0]);
    run(engine, ROTATE_BY_ANGLES, true, &given, &found);
    assert_close(&found, 0, &tracks, 2);
}

static void check_direction(const struct engine *engine)
{
    given = tracks;
    memset(&expected, 0, sizeof expected);
    for (size_t row = 0; row < ROWS; row++) {
        double phi = tracks.at[0][row], theta = tracks.at[1][row];
        given.at[2][row] = sin(theta) * cos(phi);
        given.at[3][row] = sin(theta) * sin(phi);
        given.at[4][row] = cos(theta);
        expected.at[2][row] = 1;
    }
    run(engine, ROTATE_BY_ANGLES, false, &given, &found);
    assert_close(&found, 0, &expected, 0);
}

static void check(enum backend_kind backend, enum simd_level simd)
{
    struct engine engine = {.execution = {backend, simd, 1}};
    struct engine reference = {.execution.backend = BACKEND_REFERENCE};
    struct error error;
    assert_int_equal(engine_open(&reference, &error), 0);
    if (engine_open(&engine, &error) < 0) {
        if (backend == BACKEND_CUDA && getenv("CBM_TEST_CUDA"))
            fail_msg("%s", error.message);
        skip();
    }
    if (backend != BACKEND_REFERENCE)
        check_agreement(&engine, &reference);
    check_lengths_and_inverse(&engine);
    check_direction(&engine);
}

#define BACKEND_TEST(name, backend, simd)                                                          \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        check(backend, simd);                                                                      \
    }

BACKEND_TEST(reference_rotates, BACKEND_REFERENCE, SIMD_AUTO)
BACKEND_TEST(scalar_rotates_as_reference, BACKEND_CPU, SIMD_NONE)
BACKEND_TEST(avx2_rotates_as_reference, BACKEND_CPU, SIMD_AVX2)
BACKEND_TEST(avx512_rotates_as_reference, BACKEND_CPU, SIMD_AVX512)
BACKEND_TEST(cuda_rotates_as_reference, BACKEND_CUDA, SIMD_AUTO)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reference_rotates),         cmocka_unit_test(scalar_rotates_as_reference),
        cmocka_unit_test(avx2_rotates_as_reference), cmocka_unit_test(avx512_rotates_as_reference),
        cmocka_unit_test(cuda_rotates_as_reference),
    };
    return cmocka_run_group_tests(tests, draw_tracks, NULL);
}
