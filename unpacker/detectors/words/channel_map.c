#include "unpacker/detectors/words/channel_map.h"

#include "unpacker/core/producer.h"

#include <stdlib.h>

const struct quantity equipment_id = {"an equipment ID", 0, UINT16_MAX};
const struct quantity any_address = {"an address", 0, UINT32_MAX};

int channel_map_reserve(struct channel_map *map, size_t links, size_t link_channels,
                        struct error *error)
{
    size_t channels = links * link_channels;
    map->link_channels = link_channels;
    map->equipment = calloc(links, sizeof *map->equipment);
    map->cabled = calloc(channels, sizeof *map->cabled);
    map->addresses = calloc(channels + 1, sizeof *map->addresses);
    map->rows = calloc(channels, sizeof *map->rows);
    return map->equipment && map->cabled && map->addresses && map->rows ? 0
                                                                        : error_no_memory(error);
}

int channel_map_add_link(struct channel_map *map, uint16_t equipment,
                         const struct parameter_file *file, unsigned line, struct error *error)
{
    for (size_t i = 0; i < map->link_count; i++)
        if (map->equipment[i] == equipment)
            return file_error(file, line, error, "link 0x%04x is given twice", equipment);
    map->equipment[map->link_count++] = equipment;
    return 0;
}

static int compare_addresses(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

int32_t channel_map_row(const struct channel_map *map, uint32_t address)
{
    const uint32_t *found =
        bsearch(&address, map->addresses, map->address_count, sizeof address, compare_addresses);
    return found ? (int32_t)(found - map->addresses) : -1;
}

int channel_map_finish(struct channel_map *map, const struct parameter_file *file,
                       struct error *error)
{
    size_t channels = map->link_count * map->link_channels, listed = 1;
    for (size_t i = 0; i < channels; i++)
        if (map->cabled[i] != 0)
            map->addresses[listed++] = map->cabled[i];
    map->path = file->path;
    qsort(map->addresses, listed, sizeof *map->addresses, compare_addresses);
    map->address_count = 1;
    for (size_t i = 1; i < listed; i++)
        if (map->addresses[i] != map->addresses[map->address_count - 1])
            map->addresses[map->address_count++] = map->addresses[i];
    if (map->address_count > MAX_MAPPED_ADDRESSES) {
        error_write(error, ERROR_TOO_LARGE, "%s: more than %d different addresses", file->path,
                    MAX_MAPPED_ADDRESSES - 1);
        return error_remedy(error, "split the links among several files, and unpack with each");
    }
    for (size_t i = 0; i < channels; i++)
        if (map->cabled[i] != 0)
            map->rows[i] = (uint16_t)channel_map_row(map, map->cabled[i]);
    return 0;
}

void channel_map_free(struct channel_map *map)
{
    free(map->equipment);
    free(map->cabled);
    free(map->addresses);
    free(map->rows);
}

int channel_map_publish(const struct channel_map *map, struct instance *instance,
                        struct content *content, struct error *error)
{
    instance->cabling_name = map->path;
    instance->equipment = map->equipment;
    instance->link_count = map->link_count;
    return content_set_addresses(content, content_add(content, instance->producer->tables[0]),
                                 map->addresses, map->address_count, error);
}
