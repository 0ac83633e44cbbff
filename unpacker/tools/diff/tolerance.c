#include "unpacker/tools/diff/tolerance.h"

#include <math.h>

enum {
    /* Among the rows of equal exact fields. A partner is nearly always the first that is left, and
     * the limit keeps a burst in which all rows differ from taking hours. */
    MOST_TRIES = 4096
};

static bool is_loose(const struct text_field *field)
{
    const struct tolerance *tolerance = &field->tolerance;
    return tolerance->absolute > 0 || tolerance->relative > 0;
}

bool has_tolerances(const struct text_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        if (is_loose(&layout->fields[i]))
            return true;
    return false;
}

static double value_of(const struct key_layout *layout, const uint64_t *key, size_t field)
{
    return real_of_bits(layout->text.fields[field].type, key_field(layout, key, field));
}

/* In the order of the keys, as the exact fields come first. */
static int compare_exact_fields(const struct key_layout *layout, const uint64_t *a,
                                const uint64_t *b)
{
    if (*a != *b)
        return *a < *b ? -1 : 1;
    for (size_t i = 0; i < layout->text.count && !is_loose(&layout->text.fields[i]); i++) {
        uint64_t one = key_field(layout, a, i), other = key_field(layout, b, i);
        if (one != other)
            return one < other ? -1 : 1;
    }
    return 0;
}

/* Of the larger scale, so that the order of the files does not matter. */
static double allowed(const struct key_layout *layout, size_t field, const uint64_t *a,
                      const uint64_t *b)
{
    const struct tolerance *tolerance = &layout->text.fields[field].tolerance;
    double scales[2];
    for (size_t i = 0; i < 2; i++) {
        const uint64_t *key = i == 0 ? a : b;
        scales[i] = tolerance->is_covariance
                        ? value_of(layout, key, field - 2) * value_of(layout, key, field - 1)
                        : value_of(layout, key, field);
    }
    double scale = fmax(fabs(scales[0]), fabs(scales[1]));
    return tolerance->absolute + (isfinite(scale) ? tolerance->relative * scale : 0);
}

static bool are_close(const struct key_layout *layout, const uint64_t *a, const uint64_t *b)
{
    for (size_t i = 0; i < layout->text.count; i++)
        if (key_field(layout, a, i) != key_field(layout, b, i) &&
            !(fabs(value_of(layout, a, i) - value_of(layout, b, i)) <= allowed(layout, i, a, b)))
            return false;
    return true;
}

void drop_close_rows(const struct key_layout *layout, struct key_list *a, struct key_list *b)
{
    const size_t words = layout->words, size = words * sizeof(uint64_t);
    size_t a_left = 0, b_left = 0, next = 0;
    for (size_t i = 0; i < a->count; i++) {
        const uint64_t *key = a->keys + i * words;
        for (; next < b->count && compare_exact_fields(layout, b->keys + next * words, key) < 0;
             next++)
            memmove(b->keys + b_left++ * words, b->keys + next * words, size);
        size_t partner = next;
        bool is_found = false;
        while (partner < b->count && partner < next + MOST_TRIES &&
               compare_exact_fields(layout, b->keys + partner * words, key) == 0 &&
               !(is_found = are_close(layout, key, b->keys + partner * words)))
            partner++;
        if (!is_found) {
            memmove(a->keys + a_left++ * words, key, size);
            continue;
        }
        memmove(b->keys + (next + 1) * words, b->keys + next * words, (partner - next) * size);
        next++;
    }
    for (; next < b->count; next++)
        memmove(b->keys + b_left++ * words, b->keys + next * words, size);
    a->count = a_left;
    b->count = b_left;
}
