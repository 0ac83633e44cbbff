#include "unpacker/core/table.h"

#include <string.h>

enum {
    CACHE_LINE = 64
};

size_t table_column_count(const struct table_spec *spec)
{
    size_t count = 0;
    while (*spec->columns[count].name)
        count++;
    return count;
}

size_t table_row_size(const struct table_spec *spec)
{
    size_t size = 0;
    for (const struct column_spec *column = spec->columns; *column->name; column++)
        size += type_size(column->type);
    return size;
}

int table_reserve(struct table *table, size_t capacity, struct error *error)
{
    /* Each column starts on a cache line and has room for a vector past its end. */
    size_t rows = (capacity / CACHE_LINE + 2) * CACHE_LINE;
    if (buffer_reserve(&table->storage, rows * table_row_size(table->spec), error) < 0)
        return -1;
    char *next = table->storage.data;
    next += -(uintptr_t)next % CACHE_LINE;
    for (size_t i = 0; *table->spec->columns[i].name; i++) {
        table->columns[i] = next;
        next += rows * type_size(table->spec->columns[i].type);
    }
    table->rows = 0;
    table->capacity = capacity;
    return 0;
}

int table_grow(struct table *table, size_t capacity, struct error *error)
{
    if (table->storage.data && capacity <= table->capacity)
        return 0;
    struct table larger = {.spec = table->spec};
    if (table_reserve(&larger, 2 * capacity, error) < 0)
        return -1;
    table_append(&larger, table, 0, table->rows);
    table_swap(table, &larger);
    table_free(&larger);
    return 0;
}

void table_free(struct table *table)
{
    buffer_free(&table->storage);
    *table = (struct table){.spec = table->spec};
}

void table_copy(const struct table *to, size_t to_row, const struct table *from, size_t first,
                size_t count)
{
    for (size_t i = 0; count > 0 && *to->spec->columns[i].name; i++) {
        size_t size = type_size(to->spec->columns[i].type);
        memcpy((char *)to->columns[i] + to_row * size,
               (const char *)from->columns[i] + first * size, count * size);
    }
}

void table_append(struct table *to, const struct table *from, size_t first, size_t count)
{
    table_copy(to, to->rows, from, first, count);
    to->rows += count;
}

void table_swap(struct table *a, struct table *b)
{
    struct table was_a = *a;
    *a = *b;
    *b = was_a;
}

struct table table_view(const struct table *table, size_t first, size_t count)
{
    struct table view = {.spec = table->spec, .rows = count, .capacity = count};
    for (size_t i = 0; table->columns[0] && *table->spec->columns[i].name; i++)
        view.columns[i] =
            (char *)table->columns[i] + first * type_size(table->spec->columns[i].type);
    return view;
}
