/* What the batches of a run or of a file hold. A run makes its content from the options, a writer
 * stores it, and a reader gives it back. A table's number is its place here and in every batch. */
#ifndef CBM_UNPACKER_CORE_CONTENT_H
#define CBM_UNPACKER_CORE_CONTENT_H

#include "unpacker/core/table.h"

enum {
    MAX_TABLES = 16,
    MAX_CONSTANTS = 8,
};

/* Table numbers, as bits. */
typedef uint32_t table_set;

static inline table_set table_bit(size_t number)
{
    return UINT32_C(1) << number;
}

#define ALL_TABLES (~(table_set)0)

/* The lowest number in a set that is not empty. */
static inline size_t table_set_first(table_set set)
{
    return (size_t)__builtin_ctz(set);
}

struct content_table {
    struct table_spec spec; /* a copy, since the ranges of events depend on the run */
    bool is_stored;         /* else only stages use it, and writers pass it over */
    /* uint32_t. A reader of a format without such a list extends it from batch to batch. */
    struct buffer addresses;
    size_t address_count;
    uint32_t *address_slots; /* a hash table for content_number_address: a number plus 1, or 0 */
};

/* Starts as {0}. Batches point into it, so it must not move. */
struct content {
    struct content_table tables[MAX_TABLES];
    size_t table_count;
    /* Small tables that hold for all timeslices, such as a cabling. They have no time, and their
     * addresses are those of the table that their spec's `kind` names. */
    struct table constants[MAX_CONSTANTS];
    size_t constant_count;
    struct json_t *description; /* inputs, settings and parameter files; NULL if unknown */
};

/* Adds a stored table, and returns its number. */
size_t content_add(struct content *content, const struct table_spec *spec);

/* Gives a table the columns PREFIXfirst and PREFIXcount, which are rows of `target`. */
void content_add_range(struct content *content, size_t table, size_t target);

/* Copies them. */
int content_set_addresses(struct content *content, size_t table, const uint32_t *addresses,
                          size_t count, struct error *error);

/* In place of that: adds the address if it is new. Returns its number, or -1. */
int content_number_address(struct content *content, size_t table, uint32_t address,
                           struct error *error);

/* Returns an empty table with room for `rows`, or NULL. */
struct table *content_add_constant(struct content *content, const struct table_spec *spec,
                                   size_t rows, struct error *error);

/* By the name in its spec. These give -1 and NULL if there is none. */
int content_find(const struct content *content, const char *name);
const struct table *content_constant(const struct content *content, const char *name);

table_set content_stored(const struct content *content);

static inline const uint32_t *content_addresses(const struct content *content, size_t table)
{
    return (const uint32_t *)content->tables[table].addresses.data;
}

void content_free(struct content *content);

#endif
