/* The rows of one table of one file that are waiting to be compared.
 *
 * Each is a key of a few words. The first sorts by time, and the others hold the remaining fields
 * of the dump. So two rows are equal if their lines would be. */
#ifndef CBM_UNPACKER_WINDOW_H
#define CBM_UNPACKER_WINDOW_H

#include "unpacker/core/text_layout.h"

struct key_layout {
    struct text_layout text;
    size_t words;
    struct key_place {
        size_t word, shift;
    } places[MAX_COLUMNS]; /* by field */
};

void key_layout_of(const struct content *content, size_t table, struct key_layout *layout);

/* The value of a field, as table_bits gives it. */
uint64_t key_field(const struct key_layout *layout, const uint64_t *key, size_t field);

static inline int compare_words(const uint64_t *a, const uint64_t *b, size_t words)
{
    for (size_t i = 0; i < words; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

/* Starts as {0}; then its layout is set. */
struct window {
    struct key_layout layout;
    size_t first, end; /* in keys */
    struct buffer storage;
};

int window_add(struct window *window, const struct table *rows, struct error *error);
void window_sort(struct window *window);

/* Takes the keys whose first word is below `limit`, from a window that is sorted by it. UINT64_MAX
 * takes all. They are valid until more are added. */
uint64_t *window_take(struct window *window, uint64_t limit, size_t *count);

/* Finishes sorting keys that are sorted by time. */
void sort_equal_times(uint64_t *keys, size_t count, size_t words);

#endif
