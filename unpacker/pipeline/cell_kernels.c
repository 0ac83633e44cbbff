#include "unpacker/pipeline/cell_kernels.h"

/* The size of a digi and the kind of its time are constants wherever these are inlined. Vectors go
 * by pointer, since the way to pass them differs between the instruction sets. */
#define INLINED __attribute__((always_inline)) static inline

enum {
    LANES = 4,
    BLOCK = 4 * LANES,
    MOST_WORDS = 3,         /* of 64 bits, in a digi */
    APPENDED_AT_ONCE = 256, /* their words stay in the level 1 cache */
};

typedef uint64_t words __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef uint64_t two_words __attribute__((vector_size(16), aligned(8), may_alias));
typedef double reals __attribute__((vector_size(8 * LANES)));

/* Word `number` and the next of four digis, as two vectors. */
INLINED void transpose(const char *const digis[LANES], size_t number, words *first, words *second)
{
    two_words pairs[LANES];
#pragma GCC unroll 4
    for (size_t i = 0; i < LANES; i++)
        pairs[i] = *(const two_words *)(digis[i] + 8 * number);
    words even = {pairs[0][0], pairs[0][1], pairs[2][0], pairs[2][1]};
    words odd = {pairs[1][0], pairs[1][1], pairs[3][0], pairs[3][1]};
    *first = (words){even[0], odd[0], even[2], odd[2]};
    *second = (words){even[1], odd[1], even[3], odd[3]};
}

INLINED void load_times(const struct digi_array *digis, size_t index, words *times)
{
    const words *memory = (const words *)(digis->data + index * digis->size);
    if (digis->size == 16)
        *times = (words){memory[0][0], memory[0][2], memory[1][0], memory[1][2]};
    else
        *times = (words){memory[0][0], memory[0][3], memory[1][2], memory[2][1]};
}

/* Has its top bit set unless the time lies within. */
#define OUTSIDE(time, low, high) (((time) - (low)) | ((high) - (time)))

INLINED size_t run_length_of(const struct digi_array digis, size_t first, size_t end, uint64_t low,
                             uint64_t high)
{
    size_t at = first;
    for (; end - at >= BLOCK; at += BLOCK) {
        words any = {0}, times;
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK; i += LANES) {
            load_times(&digis, at + i, &times);
            any |= OUTSIDE(times, low, high);
        }
        if ((any[0] | any[1] | any[2] | any[3]) >> 63)
            break;
    }
    while (at < end && !(OUTSIDE(whole_time_at(&digis, at), low, high) >> 63))
        at++;
    return at - first;
}

INLINED size_t run_length(const struct digi_array *digis, size_t first, size_t end, uint64_t low,
                          uint64_t high)
{
    return digis->size == 16
               ? run_length_of((struct digi_array){digis->data, 16, false}, first, end, low, high)
               : run_length_of((struct digi_array){digis->data, 24, false}, first, end, low, high);
}

INLINED void make_block(struct sort_item *items, const struct digi_array digis, size_t first,
                        struct keying keying)
{
    const uint64_t low_mask = (UINT64_C(1) << keying.low_bits) - 1;
    words indices = (first + (words){0, 1, 2, 3}) << 32, bits;
#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK; i += LANES, indices += (uint64_t)LANES << 32) {
        load_times(&digis, first + i, &bits);
        if (digis.has_real_times)
            bits = (words)((reals)bits + keying.rounder);
        words key = (bits - keying.base) >> keying.shift;
        *(words *)(items + i) = (key & low_mask) | key >> keying.low_bits << 16 | indices;
    }
}

INLINED void make_items_of(struct sort_item *items, const struct digi_array digis,
                           const struct cell_group *groups, size_t group_count,
                           struct keying keying)
{
    for (const struct cell_group *group = groups; group < groups + group_count; group++) {
        const size_t first = group->first, count = group->count;
        for (size_t i = 0; i < count; i += BLOCK) {
            make_block(items + i, digis, first + i, keying);
        }
        items += count;
    }
}

INLINED void make_items(struct sort_item *items, const struct digi_array *digis,
                        const struct cell_group *groups, size_t group_count, struct keying keying)
{
#define MAKE(size, real)                                                                           \
    make_items_of(items, (struct digi_array){digis->data, size, real}, groups, group_count, keying)
    if (digis->size == 16)
        digis->has_real_times ? MAKE(16, true) : MAKE(16, false);
    else
        digis->has_real_times ? MAKE(24, true) : MAKE(24, false);
#undef MAKE
}

/* Sets apart the words of the items' digis. The lanes past the last item get its digi again. */
INLINED void gather_words(uint64_t *const to[MOST_WORDS], size_t digi_size, const char *digis,
                          const struct sort_item *items, size_t first, size_t lanes)
{
    const char *four[LANES];
    words unused;
#pragma GCC unroll 4
    for (size_t i = 0; i < LANES; i++)
        four[i] = digis + items[first + (i < lanes ? i : lanes - 1)].index * digi_size;
    transpose(four, 0, (words *)(to[0] + first), (words *)(to[1] + first));
    if (digi_size > 16)
        transpose(four, 1, &unused, (words *)(to[2] + first));
}

INLINED void gather(uint64_t *const to[MOST_WORDS], size_t digi_size, const char *digis,
                    const struct sort_item *items, size_t count)
{
    size_t done = 0;
    for (; count - done >= LANES; done += LANES)
        gather_words(to, digi_size, digis, items, done, LANES);
    if (done < count)
        gather_words(to, digi_size, digis, items, done, count - done);
}

/* Takes the bits from `shift` up of each word. */
INLINED void cut_column(void *column, size_t size, const uint64_t *from, size_t shift, size_t count)
{
    /* NOLINTNEXTLINE(bugprone-branch-clone): it does not see into the loops of OpenMP */
    if (size == 1) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)column)[i] = (uint8_t)(from[i] >> shift);
    } else if (size == 2) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)column)[i] = (uint16_t)(from[i] >> shift);
    } else if (size == 4) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)column)[i] = (uint32_t)(from[i] >> shift);
    } else {
        memcpy(column, from, count * size);
    }
}

INLINED void append(struct table *table, const struct detector *detector, const void *digis,
                    const struct sort_item *items, size_t count)
{
    _Alignas(64) uint64_t room[MOST_WORDS][APPENDED_AT_ONCE];
    const struct column_spec *columns = table->spec->columns;
    /* A time of 64 bits goes straight into its column. */
    const bool is_time_wide = type_size(columns[0].type) == sizeof **room;
    for (size_t few = 0; count > 0; count -= few, items += few, table->rows += few) {
        few = count < APPENDED_AT_ONCE ? count : APPENDED_AT_ONCE;
        uint64_t *const to[] = {
            is_time_wide ? (uint64_t *)table->columns[0] + table->rows : room[0], room[1], room[2]};
        if (detector->digi_size == 16)
            gather(to, 16, digis, items, few);
        else
            gather(to, 24, digis, items, few);
        for (size_t column = is_time_wide; *columns[column].name; column++) {
            size_t size = type_size(columns[column].type), offset = detector->digi_offsets[column];
            cut_column((char *)table->columns[column] + table->rows * size, size, to[offset / 8],
                       offset % 8 * 8, few);
        }
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute */
#define KERNELS(name, target)                                                                      \
    target static size_t run_length_##name(const struct digi_array *digis, size_t first,           \
                                           size_t end, uint64_t low, uint64_t high)                \
    {                                                                                              \
        return run_length(digis, first, end, low, high);                                           \
    }                                                                                              \
    target static void make_items_##name(struct sort_item *items, const struct digi_array *digis,  \
                                         const struct cell_group *groups, size_t group_count,      \
                                         struct keying keying)                                     \
    {                                                                                              \
        make_items(items, digis, groups, group_count, keying);                                     \
    }                                                                                              \
    target static void append_##name(struct table *table, const struct detector *detector,         \
                                     const void *digis, const struct sort_item *items,             \
                                     size_t count)                                                 \
    {                                                                                              \
        append(table, detector, digis, items, count);                                              \
    }                                                                                              \
    static const struct cell_kernels name = {run_length_##name, make_items_##name, append_##name};
/* NOLINTEND(bugprone-macro-parentheses) */

KERNELS(portable, )
#ifdef __x86_64__
KERNELS(avx2, SIMD_TARGET_AVX2)
KERNELS(avx512, SIMD_TARGET_AVX512)
#endif

const struct cell_kernels *cell_kernels_for(enum simd_level level)
{
#ifdef __x86_64__
    if (level != SIMD_NONE)
        return level == SIMD_AVX512 ? &avx512 : &avx2;
#endif
    (void)level;
    return &portable;
}
