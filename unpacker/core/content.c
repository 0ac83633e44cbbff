#include "unpacker/core/content.h"

#include <assert.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum {
    ADDRESS_SLOT_BITS = 17,
    ADDRESS_SLOTS = 1 << ADDRESS_SLOT_BITS
};

_Static_assert(ADDRESS_SLOTS == 2 * MAX_ADDRESSES, "half of the slots stay free");

size_t content_add(struct content *content, const struct table_spec *spec)
{
    assert(content->table_count < MAX_TABLES);
    content->tables[content->table_count] =
        (struct content_table){.spec = *spec, .is_stored = true};
    return content->table_count++;
}

void content_add_range(struct content *content, size_t table, size_t target)
{
    struct table_spec *spec = &content->tables[table].spec;
    const char *prefix = content->tables[target].spec.prefix;
    size_t count = table_column_count(spec);
    assert(count + 2 <= MAX_COLUMNS);
    struct column_spec *range = &spec->columns[count];
    range[0] = (struct column_spec){.type = TYPE_U32, .role = ROLE_FIRST_ROW, .target = target};
    range[1] = (struct column_spec){.type = TYPE_U32, .role = ROLE_ROW_COUNT, .target = target};
    snprintf(range[0].name, sizeof range[0].name, "%sfirst", prefix);
    snprintf(range[1].name, sizeof range[1].name, "%scount", prefix);
}

int content_set_addresses(struct content *content, size_t table, const uint32_t *addresses,
                          size_t count, struct error *error)
{
    struct content_table *entry = &content->tables[table];
    if (buffer_reserve(&entry->addresses, count * sizeof *addresses, error) < 0)
        return -1;
    if (count > 0)
        memcpy(entry->addresses.data, addresses, count * sizeof *addresses);
    entry->address_count = count;
    return 0;
}

int content_number_address(struct content *content, size_t table, uint32_t address,
                           struct error *error)
{
    struct content_table *entry = &content->tables[table];
    if (!entry->address_slots &&
        !(entry->address_slots = calloc(ADDRESS_SLOTS, sizeof *entry->address_slots)))
        return error_no_memory(error);
    uint32_t *slots = entry->address_slots;
    uint32_t slot = address * UINT32_C(0x9e3779b1) >> (32 - ADDRESS_SLOT_BITS);
    for (; slots[slot]; slot = (slot + 1) % ADDRESS_SLOTS)
        if (content_addresses(content, table)[slots[slot] - 1] == address)
            return (int)slots[slot] - 1;
    if (entry->address_count == table_most_addresses(&entry->spec))
        return error_set(
            error, ERROR_TOO_LARGE, "more than %zu %s addresses", entry->address_count,
            entry->spec.columns[table_column_of_role(&entry->spec, ROLE_ADDRESS)].name);
    if (buffer_reserve(&entry->addresses, (entry->address_count + 1) * sizeof address, error) < 0)
        return -1;
    ((uint32_t *)entry->addresses.data)[entry->address_count++] = address;
    slots[slot] = (uint32_t)entry->address_count;
    return (int)entry->address_count - 1;
}

struct table *content_add_constant(struct content *content, const struct table_spec *spec,
                                   size_t rows, struct error *error)
{
    assert(content->constant_count < MAX_CONSTANTS);
    struct table *table = &content->constants[content->constant_count++];
    *table = (struct table){.spec = spec};
    return table_reserve(table, rows, error) < 0 ? NULL : table;
}

int content_find(const struct content *content, const char *name)
{
    for (size_t i = 0; i < content->table_count; i++)
        if (strcmp(content->tables[i].spec.name, name) == 0)
            return (int)i;
    return -1;
}

const struct table *content_constant(const struct content *content, const char *name)
{
    for (size_t i = 0; i < content->constant_count; i++)
        if (strcmp(content->constants[i].spec->name, name) == 0)
            return &content->constants[i];
    return NULL;
}

table_set content_stored(const struct content *content)
{
    table_set stored = 0;
    for (size_t i = 0; i < content->table_count; i++)
        stored |= content->tables[i].is_stored ? table_bit(i) : 0;
    return stored;
}

void content_free(struct content *content)
{
    for (size_t i = 0; i < content->table_count; i++) {
        buffer_free(&content->tables[i].addresses);
        free(content->tables[i].address_slots);
    }
    for (size_t i = 0; i < content->constant_count; i++)
        table_free(&content->constants[i]);
    json_decref(content->description);
    memset(content, 0, sizeof *content);
}
