#include "unpacker/tools/diff/window.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    WORD_BITS = 64,
    LONGEST_INSERTION_SORT = 16,
    ROWS_AT_ONCE = 512, /* their keys stay in the cache from one field to the next */
};

static const uint64_t SIGN = UINT64_C(1) << 63;

void key_layout_of(const struct content *content, size_t table, struct key_layout *layout)
{
    text_layout_of(content, table, &layout->text);
    layout->words = 1;
    for (size_t i = 0, free_bits = 0; i < layout->text.count; i++) {
        size_t bits = 8 * type_size(layout->text.fields[i].type);
        if (layout->text.fields[i].column == 0) {
            layout->places[i] = (struct key_place){0, 0};
            continue;
        }
        if (bits > free_bits) {
            layout->words++;
            free_bits = WORD_BITS;
        }
        free_bits -= bits;
        layout->places[i] = (struct key_place){layout->words - 1, free_bits};
    }
}

uint64_t key_field(const struct key_layout *layout, const uint64_t *key, size_t field)
{
    enum column_type type = layout->text.fields[field].type;
    struct key_place place = layout->places[field];
    if (place.word == 0 && type == TYPE_F64) /* undoes time_order */
        return *key & SIGN ? *key & ~SIGN : -*key;
    return key[place.word] >> place.shift & UINT64_MAX >> (WORD_BITS - 8 * type_size(type));
}

static uint64_t *key_at(const struct window *window, size_t index)
{
    return (uint64_t *)window->storage.data + index * window->layout.words;
}

/* Inlined for each type, so that the loop does not ask for it. */
__attribute__((always_inline)) static inline void add_items(uint64_t *words, size_t stride,
                                                            size_t shift, const void *items,
                                                            enum column_type type, size_t rows)
{
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++)
        words[row * stride] |= time_order(type, item_bits(items, type, row)) << shift;
}

static void add_field(const struct key_layout *layout, size_t field, const struct table *rows,
                      uint64_t *keys)
{
    const struct text_field *text = &layout->text.fields[field];
    const void *items = rows->columns[text->column];
    uint64_t *words = keys + layout->places[field].word;
    size_t stride = layout->words, shift = layout->places[field].shift,
           size = type_size(text->type);
    if (text->column == 0 && text->type == TYPE_F64)
        add_items(words, stride, shift, items, TYPE_F64, rows->rows);
    else if (size == 8)
        add_items(words, stride, shift, items, TYPE_U64, rows->rows);
    else if (size == 4)
        add_items(words, stride, shift, items, TYPE_U32, rows->rows);
    else if (size == 2)
        add_items(words, stride, shift, items, TYPE_U16, rows->rows);
    else
        add_items(words, stride, shift, items, TYPE_U8, rows->rows);
}

int window_add(struct window *window, const struct table *rows, struct error *error)
{
    const size_t size = window->layout.words * sizeof(uint64_t), left = window->end - window->first;
    /* Moving the rest each time would cost too much where the other file lags far behind. */
    if (window->first > left) {
        memmove(key_at(window, 0), key_at(window, window->first), left * size);
        window->first = 0;
        window->end = left;
    }
    if (buffer_reserve(&window->storage, (window->end + rows->rows) * size, error) < 0)
        return -1;
    for (size_t first = 0; first < rows->rows; first += ROWS_AT_ONCE) {
        const struct table block = table_view(rows, first, MIN(ROWS_AT_ONCE, rows->rows - first));
        uint64_t *keys = key_at(window, window->end);
        memset(keys, 0, block.rows * size);
        for (size_t field = 0; field < window->layout.text.count; field++)
            if (window->layout.text.fields[field].column != NO_COLUMN)
                add_field(&window->layout, field, &block, keys);
        window->end += block.rows;
    }
    return 0;
}

static int compare_for_qsort(const void *a, const void *b, void *words)
{
    return compare_words(a, b, *(const size_t *)words);
}

static void sort_keys(uint64_t *keys, size_t count, size_t words)
{
    if (count > LONGEST_INSERTION_SORT) {
        qsort_r(keys, count, words * sizeof *keys, compare_for_qsort, &words);
        return;
    }
    for (size_t i = 1; i < count; i++)
        for (uint64_t *key = keys + i * words;
             key > keys && compare_words(key - words, key, words) > 0; key -= words)
            for (uint64_t *word = key, *other = key - words; word < key + words; word++, other++) {
                uint64_t was = *word;
                *word = *other;
                *other = was;
            }
}

void window_sort(struct window *window)
{
    if (window->first < window->end)
        sort_keys(key_at(window, window->first), window->end - window->first, window->layout.words);
}

uint64_t *window_take(struct window *window, uint64_t limit, size_t *count)
{
    size_t first = window->first, low = limit == UINT64_MAX ? window->end : first;
    for (size_t high = window->end; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*key_at(window, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    window->first = low;
    *count = low - first;
    return *count ? key_at(window, first) : NULL;
}

void sort_equal_times(uint64_t *keys, size_t count, size_t words)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[end * words] == keys[first * words])
            end++;
        sort_keys(keys + first * words, end - first, words);
    }
}
