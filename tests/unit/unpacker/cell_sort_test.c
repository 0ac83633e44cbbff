/* The sort of decoded digis against a stable comparison sort, at the edges of its cells and keys.
 */
#include "tests/unit/common/support/testing.h"
#include "unpacker/core/random.h"
#include "unpacker/pipeline/cell_sort.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_DIGIS = 1500,
    CELL_NS = 1 << CELL_BITS,
};

/* One of 16 bytes ends before `last`. */
struct digi {
    uint64_t time;
    uint32_t number;
    uint16_t half;
    uint8_t byte;
    uint64_t last;
};

struct trial {
    struct detector detector;
    struct table_spec spec;
    struct digi_array digis;
    size_t count;
    _Alignas(8) char unsorted[MOST_DIGIS * sizeof(struct digi) + BUFFER_SLACK];
    _Alignas(8) char grouped[MOST_DIGIS * sizeof(struct digi) + BUFFER_SLACK];
};

/* Within `cells` cells from the origin on, and never negative. */
static double draw_time(struct random *random, size_t number, uint64_t origin, uint32_t cells,
                        bool is_ordered)
{
    double end = (double)origin + (double)cells * CELL_NS;
    double time = is_ordered
                      ? (double)origin + (double)cells * CELL_NS * (double)number / MOST_DIGIS
                      : (double)origin + (double)random_below(random, cells) * CELL_NS;
    switch (random_below(random, 60)) {
    case 0:
        return nextafter(end, 0);
    case 1:
        return origin == 0 && random_below(random, 2) ? -0.0 : (double)origin;
    default:
        /* Close times, so that they share their keys. */
        return floor(time / 2048) * 2048 + random_below(random, 4) * 0.7 +
               random_below(random, 3) * 1e-4;
    }
}

static void make_trial(struct trial *trial, uint64_t seed)
{
    static const uint32_t cell_counts[] = {1, 2, 3, 64, 65, CELL_COUNT - 2};
    struct random random = {seed};
    size_t size = random_below(&random, 2) ? 16 : 24;
    bool is_real = random_below(&random, 2), is_ordered = random_below(&random, 2);
    uint32_t cells = cell_counts[random_below(&random, 6)];
    uint64_t origin = random_below(&random, 2) * (uint64_t)(CELL_COUNT - 2 - cells) * CELL_NS;
    trial->count = 1 + random_below(&random, random_below(&random, 2) ? 40 : MOST_DIGIS);
    trial->digis = (struct digi_array){trial->unsorted, size, is_real};
    trial->detector = (struct detector){.digi_size = size,
                                        .digi_offsets = {0, offsetof(struct digi, number),
                                                         offsetof(struct digi, half),
                                                         offsetof(struct digi, byte), size - 8}};
    enum column_type whole = seed % 2 ? TYPE_U32 : TYPE_U64;
    trial->spec =
        (struct table_spec){.columns = {{.name = "time", .type = is_real ? TYPE_F64 : whole},
                                        {.name = "number", .type = TYPE_U32},
                                        {.name = "half", .type = TYPE_U16},
                                        {.name = "byte", .type = TYPE_U8},
                                        {.name = "last", .type = TYPE_U64}}};
    for (size_t i = 0; i < trial->count; i++) {
        double time = draw_time(&random, i, origin, cells, is_ordered);
        uint64_t bits = random_bits(&random);
        struct digi digi;
        memset(&digi, 0, sizeof digi);
        digi.time = is_real ? bits_of_real(time) : (uint64_t)time;
        digi.number = (uint32_t)i;
        digi.half = (uint16_t)bits;
        digi.byte = (uint8_t)(bits >> 16);
        digi.last = bits;
        memcpy(trial->unsorted + i * size, &digi, size);
    }
}

/* All of it as one window. */
static void sort_by_cells(struct trial *trial, struct cell_sorter *sorter, struct table *table)
{
    struct error error;
    sorter->group_count = 0;
    assert_int_equal(group_by_cell(sorter, &trial->digis, trial->count, trial->grouped, 0, &error),
                     0);
    const struct cell_group *groups = sorter->groups.data;
    struct cell_window window = {.first_cell = CELL_COUNT,
                                 .group_count = (uint32_t)sorter->group_count,
                                 .digi_count = (uint32_t)trial->count};
    for (size_t i = 0; i < sorter->group_count; i++) {
        assert_false(is_open_cell(groups[i].cell));
        window.first_cell = groups[i].cell < window.first_cell ? groups[i].cell : window.first_cell;
        window.last_cell = groups[i].cell > window.last_cell ? groups[i].cell : window.last_cell;
    }
    struct digi_array grouped = trial->digis;
    grouped.data = trial->grouped;
    const struct sort_item *items = sort_window(sorter, &grouped, &window, groups, &error);
    assert_non_null(items);
    sorter->kernels->append(table, &trial->detector, grouped.data, items, trial->count);
}

static void check_trial(struct trial *trial, struct cell_sorter *sorter, uint64_t seed)
{
    struct error error;
    struct table expected = {.spec = &trial->spec}, found = {.spec = &trial->spec};
    assert_int_equal(table_reserve(&expected, trial->count, &error), 0);
    assert_int_equal(table_reserve(&found, trial->count, &error), 0);
    struct sort_item items[MOST_DIGIS];
    for (size_t i = 0; i < trial->count; i++)
        items[i].index = (uint32_t)i;
    sort_items_by_time(items, trial->count, &trial->digis);
    append_digis(&expected, &trial->detector, trial->unsorted, items, trial->count);
    sort_by_cells(trial, sorter, &found);
    assert_int_equal(found.rows, trial->count);
    for (size_t column = 0; column < table_column_count(&trial->spec); column++)
        if (memcmp(found.columns[column], expected.columns[column],
                   trial->count * type_size(trial->spec.columns[column].type)) != 0)
            fail_msg("seed %d: the column %s differs", (int)seed, trial->spec.columns[column].name);
    table_free(&expected);
    table_free(&found);
}

static void every_simd_level_sorts_as_a_comparison_sort_does(void **state)
{
    (void)state;
    static struct trial trial;
    static struct cell_sorter sorter;
    for (uint64_t seed = 0; seed < 600; seed++) {
        make_trial(&trial, seed);
        for (enum simd_level level = SIMD_AVX512; level <= SIMD_NONE; level++) {
            sorter.kernels = cell_kernels_for(level);
            if (simd_is_available(level))
                check_trial(&trial, &sorter, seed);
        }
    }
    cell_sorter_free(&sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_simd_level_sorts_as_a_comparison_sort_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
