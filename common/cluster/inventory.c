#include "common/cluster/inventory.h"

#include "common/settings_file.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum {
    MOST_SLOTS = 10000
};

/* The file's top level, or one group of its lists. */
struct given {
    const config_setting_t *nodes, *boards, *name, *gpu_uuids, *address, *neighbours;
    const char *node;
    int slots, gpus;
    bool chain;
};

#define AT(field) .offset = offsetof(struct given, field)

static const struct setting_spec top_settings[] = {
    {"nodes", SETTING_GROUPS, AT(nodes)},
    {"boards", SETTING_GROUPS, AT(boards)},
    {0},
};
static const struct setting_spec node_settings[] = {
    {"name", SETTING_TEXTS, AT(name)},
    {"slots", SETTING_NUMBER, AT(slots), 0, MOST_SLOTS},
    {"gpus", SETTING_NUMBER, AT(gpus), 0, MOST_GPUS_PER_NODE},
    {"gpu_uuids", SETTING_TEXTS, AT(gpu_uuids)},
    {0},
};
static const struct setting_spec board_settings[] = {
    {"name", SETTING_TEXTS, AT(name)},       {"node", SETTING_TEXT, AT(node)},
    {"address", SETTING_TEXTS, AT(address)}, {"neighbours", SETTING_TEXTS, AT(neighbours)},
    {"chain", SETTING_SWITCH, AT(chain)},    {0},
};

/* One group of a list, while it is read. */
struct group {
    struct inventory *inventory;
    struct given given;
    struct path_list names, others;
    const config_setting_t *setting;
    const config_setting_t *culprit; /* whose line an error gets */
};

/* The room doubles whenever the count reaches a power of two. */
static void *room_for_one_more(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);
}

static int expand(struct group *group, const config_setting_t *texts, struct path_list *names,
                  struct error *error)
{
    const char *text;
    group->culprit = texts ? texts : group->setting;
    for (int i = 0; (text = settings_text_at(texts, i)); i++)
        if (name_range_expand(text, MOST_BOARDS, names, error) < 0)
            return -1;
    return 0;
}

static int name_entry(struct inventory_entry *entry, struct group *group, size_t index,
                      struct error *error)
{
    const char *name = group->names.paths[index];
    group->culprit = group->given.name;
    if (!strchr(ALPHANUMERIC, name[0]) || name[strspn(name, ALPHANUMERIC "_.-")])
        return error_set(error, ERROR_CONFIGURATION,
                         "'%s': a name has letters, digits and, after the first, _ . and -", name);
    if (strcasecmp(name, SLOT_LICENSE) == 0 || strcasecmp(name, GPU_LICENSE) == 0)
        return error_set(error, ERROR_CONFIGURATION, "the name %s is reserved", name);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->line = config_setting_source_line(group->given.name);
    return 0;
}

static int add_nodes(struct group *group, struct error *error)
{
    struct inventory *inventory = group->inventory;
    const struct given *given = &group->given;
    if (given->slots < 0)
        return error_set(error, ERROR_CONFIGURATION, "slots is missing");
    if (inventory->node_count + group->names.count > MOST_NODES)
        return error_set(error, ERROR_CONFIGURATION, "more than %d nodes", MOST_NODES);
    for (size_t i = 0; i < group->names.count; i++) {
        struct inventory_node *nodes =
            room_for_one_more(inventory->nodes, inventory->node_count, sizeof *nodes);
        if (!nodes)
            return error_no_memory(error);
        inventory->nodes = nodes;
        struct inventory_node *node = &nodes[inventory->node_count++];
        *node = (struct inventory_node){.slots = given->slots, .gpus = given->gpus};
        if (name_entry(&node->entry, group, i, error) < 0 ||
            expand(group, given->gpu_uuids, &node->gpu_uuids, error) < 0)
            return -1;
        if (given->gpu_uuids && (i > 0 || node->gpu_uuids.count != (size_t)node->gpus))
            return error_set(error, ERROR_CONFIGURATION,
                             "gpu_uuids needs a single node, and one UUID for each of its %d GPUs",
                             node->gpus);
    }
    return 0;
}

static int set_address(struct board *board, const char *text, struct error *error)
{
    struct in6_addr binary;
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(family, text, &binary) != 1)
        return error_set(error, ERROR_CONFIGURATION, "'%s' is no IPv4 or IPv6 address", text);
    inet_ntop(family, &binary, board->address, sizeof board->address);
    return 0;
}

static int add_boards(struct group *group, struct error *error)
{
    struct inventory *inventory = group->inventory;
    const struct given *given = &group->given;
    if (!given->node)
        return error_set(error, ERROR_CONFIGURATION, "node is missing");
    if (inventory->board_count + group->names.count > MOST_BOARDS)
        return error_set(error, ERROR_CONFIGURATION, "more than %d boards", MOST_BOARDS);
    const struct inventory_node *node = inventory_find_node(inventory, given->node);
    group->culprit = config_setting_get_member(group->setting, "node");
    if (!node)
        return error_set(error, ERROR_CONFIGURATION, "unknown node '%.100s'", given->node);
    if (expand(group, given->address, &group->others, error) < 0)
        return -1;
    if (given->address && group->others.count != group->names.count)
        return error_set(error, ERROR_CONFIGURATION, "%zu boards need as many addresses, not %zu",
                         group->names.count, group->others.count);
    for (size_t i = 0; i < group->names.count; i++) {
        struct board *boards =
            room_for_one_more(inventory->boards, inventory->board_count, sizeof *boards);
        if (!boards)
            return error_no_memory(error);
        inventory->boards = boards;
        struct board *board = &boards[inventory->board_count++];
        *board = (struct board){.node = (size_t)(node - inventory->nodes)};
        group->culprit = given->address;
        if ((given->address && set_address(board, group->others.paths[i], error) < 0) ||
            name_entry(&board->entry, group, i, error) < 0)
            return -1;
    }
    return 0;
}

static int add_pair(struct inventory *inventory, const char *one, const char *other,
                    struct error *error)
{
    const struct board *first = inventory_find_board(inventory, one);
    const struct board *second = inventory_find_board(inventory, other);
    if (!first || !second)
        return error_set(error, ERROR_CONFIGURATION, "unknown neighbour '%s'", other);
    /* Only the prologs of one node can lock each other out of a board. */
    if (first->node != second->node)
        return error_set(error, ERROR_CONFIGURATION, "%s and its neighbour %s are on two nodes",
                         one, other);
    if (inventory->neighbour_count == MOST_NEIGHBOUR_PAIRS)
        return error_set(error, ERROR_CONFIGURATION, "more than %d pairs of neighbours",
                         MOST_NEIGHBOUR_PAIRS);
    size_t(*pairs)[2] =
        room_for_one_more(inventory->neighbours, inventory->neighbour_count, sizeof *pairs);
    if (!pairs)
        return error_no_memory(error);
    inventory->neighbours = pairs;
    pairs[inventory->neighbour_count][0] = (size_t)(first - inventory->boards);
    pairs[inventory->neighbour_count++][1] = (size_t)(second - inventory->boards);
    return 0;
}

static int add_neighbours(struct group *group, struct error *error)
{
    char **names = group->names.paths;
    if (expand(group, group->given.neighbours, &group->others, error) < 0)
        return -1;
    for (size_t i = 0; i < group->names.count; i++) {
        if (group->given.chain && i > 0 &&
            add_pair(group->inventory, names[i - 1], names[i], error) < 0)
            return -1;
        for (size_t k = 0; k < group->others.count; k++)
            if (add_pair(group->inventory, names[i], group->others.paths[k], error) < 0)
                return -1;
    }
    return 0;
}

static int read_list(struct inventory *inventory, const struct settings_file *file,
                     const config_setting_t *list, const struct setting_spec *specs,
                     int (*add)(struct group *, struct error *), struct error *error)
{
    const config_setting_t *setting;
    for (unsigned i = 0; list && (setting = config_setting_get_elem(list, i)); i++) {
        struct group group = {.inventory = inventory, .given.slots = -1, .setting = setting};
        if (settings_file_read(file, setting, specs, &group.given, error) < 0)
            return -1;
        int status = expand(&group, group.given.name, &group.names, error);
        if (status == 0)
            status = group.names.count ? add(&group, error)
                                       : error_set(error, ERROR_CONFIGURATION, "name is missing");
        path_list_free(&group.names);
        path_list_free(&group.others);
        if (status < 0)
            return settings_file_blame(file, group.culprit, error);
    }
    return 0;
}

typedef const struct inventory_entry *entry_pointer;

static int compare_names(const void *a, const void *b)
{
    return strcasecmp((*(const entry_pointer *)a)->name, (*(const entry_pointer *)b)->name);
}

static int compare_addresses(const void *a, const void *b)
{
    return strcmp((*(const struct board *const *)a)->address,
                  (*(const struct board *const *)b)->address);
}

/* Gives the later entry of a pair that is equal, and the earlier in `*first`. */
static entry_pointer find_twins(entry_pointer *entries, size_t count,
                                int (*compare)(const void *, const void *), entry_pointer *first)
{
    qsort(entries, count, sizeof *entries, compare);
    for (size_t i = 1; i < count; i++)
        if (compare(&entries[i - 1], &entries[i]) == 0) {
            bool in_order = entries[i - 1] < entries[i];
            *first = entries[i - in_order];
            return entries[i - !in_order];
        }
    return NULL;
}

static int index_names(const char *path, const void *items, size_t count, size_t size,
                       entry_pointer **index, struct error *error)
{
    if (!(*index = calloc(count + 1, sizeof **index)))
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        (*index)[i] = (const void *)((const char *)items + i * size);
    entry_pointer first = NULL, second = find_twins(*index, count, compare_names, &first);
    if (second)
        return error_set(error, ERROR_CONFIGURATION, "%s:%u: %s is already in line %u", path,
                         second->line, second->name, first->line);
    return 0;
}

/* The firewall of one job would shut another out of its board. */
static int refuse_shared_addresses(const struct inventory *inventory, const char *path,
                                   struct error *error)
{
    entry_pointer *entries = calloc(inventory->board_count + 1, sizeof *entries);
    if (!entries)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < inventory->board_count; i++)
        if (inventory->boards[i].address[0])
            entries[count++] = &inventory->boards[i].entry;
    entry_pointer first = NULL, second = find_twins(entries, count, compare_addresses, &first);
    free(entries);
    if (second)
        return error_set(error, ERROR_CONFIGURATION, "%s:%u: %s has the address of %s in line %u",
                         path, second->line, second->name, first->name, first->line);
    return 0;
}

static int read_file(struct inventory *inventory, const struct settings_file *file,
                     struct error *error)
{
    struct given top = {0};
    if (settings_file_read(file, config_root_setting(&file->parsed), top_settings, &top, error) <
            0 ||
        read_list(inventory, file, top.nodes, node_settings, add_nodes, error) < 0)
        return -1;
    if (inventory->node_count == 0) {
        error_set(error, ERROR_CONFIGURATION, "%s:1: lists no node", file->path);
        return error_remedy(error, "add  nodes = ( { name = \"node[1-2]\"; slots = 8; } );");
    }
    if (index_names(file->path, inventory->nodes, inventory->node_count, sizeof *inventory->nodes,
                    &inventory->nodes_by_name, error) < 0 ||
        read_list(inventory, file, top.boards, board_settings, add_boards, error) < 0 ||
        index_names(file->path, inventory->boards, inventory->board_count,
                    sizeof *inventory->boards, &inventory->boards_by_name, error) < 0 ||
        refuse_shared_addresses(inventory, file->path, error) < 0)
        return -1;
    return read_list(inventory, file, top.boards, board_settings, add_neighbours, error);
}

int inventory_load(struct inventory *inventory, const char *path, struct error *error)
{
    *inventory = (struct inventory){0};
    struct settings_file file;
    int status = settings_file_open(&file, path, error);
    if (status == 0)
        status = read_file(inventory, &file, error);
    settings_file_close(&file);
    return status;
}

void inventory_free(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->node_count; i++)
        path_list_free(&inventory->nodes[i].gpu_uuids);
    free(inventory->nodes);
    free(inventory->boards);
    free(inventory->neighbours);
    free(inventory->nodes_by_name);
    free(inventory->boards_by_name);
    *inventory = (struct inventory){0};
}

static int compare_with_name(const void *name, const void *entry)
{
    return strcasecmp(name, (*(const entry_pointer *)entry)->name);
}

static const void *find(const entry_pointer *index, size_t count, const char *name)
{
    const entry_pointer *found =
        index ? bsearch(name, index, count, sizeof *index, compare_with_name) : NULL;
    return found ? *found : NULL;
}

const struct inventory_node *inventory_find_node(const struct inventory *inventory,
                                                 const char *name)
{
    return find(inventory->nodes_by_name, inventory->node_count, name);
}

const struct board *inventory_find_board(const struct inventory *inventory, const char *name)
{
    return find(inventory->boards_by_name, inventory->board_count, name);
}

struct gpu_name inventory_gpu_name(const char *node, unsigned index)
{
    struct gpu_name name;
    snprintf(name.text, sizeof name.text, "%.*s:gpu%u", LONGEST_RANGE_NAME, node, index);
    return name;
}
