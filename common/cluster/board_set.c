#include "common/cluster/board_set.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS ",;"

enum {
    MOST_LICENSES = 512 /* what Slurm's 1024 bytes can hold */
};

bool license_next(const char **list, struct license *license)
{
    const char *at = *list ? *list + strspn(*list, SEPARATORS) : "";
    if (!*at)
        return false;
    size_t name_length = strcspn(at, SEPARATORS ":*="), length = strcspn(at, SEPARATORS);
    size_t room = sizeof license->name - 1;
    *(char *)mempcpy(license->name, at, name_length < room ? name_length : room) = '\0';
    /* Slurm too keeps only 32 bits of the count. */
    license->count = name_length < length ? (uint32_t)strtol(at + name_length + 1, NULL, 10) : 1;
    license->text = at;
    license->length = (int)length;
    *list = at + length;
    return true;
}

unsigned long license_count(const char *list, const char *name)
{
    uint32_t sum = 0; /* wraps around as in Slurm */
    for (struct license license; license_next(&list, &license);)
        if (strcasecmp(license.name, name) == 0)
            sum += (uint32_t)license.count;
    return sum;
}

static int compare_licenses(const void *a, const void *b)
{
    return strcasecmp(((const struct license *)a)->name, ((const struct license *)b)->name);
}

/* slurmctld waits for this once per task of an array, so it must not compare all with all. */
bool license_list_covers(const char *list, const char *kept)
{
    struct license wanted[MOST_LICENSES];
    size_t count = 0;
    while (count < MOST_LICENSES && license_next(&kept, &wanted[count]))
        count++;
    qsort(wanted, count, sizeof *wanted, compare_licenses);
    /* Newer releases of Slurm take "a|b" as a choice. */
    bool covers = count == 0 || !list || !strchr(list, '|');
    for (struct license given; license_next(&list, &given);) {
        struct license *match = bsearch(&given, wanted, count, sizeof *wanted, compare_licenses);
        if (match)
            match->count = (uint32_t)(match->count - given.count);
    }
    for (size_t i = 0; i < count; i++)
        covers &= wanted[i].count == 0;
    return covers;
}

void board_set_add_licenses(struct board_set *set, const struct inventory *inventory,
                            const char *list)
{
    /* Slurm takes no licence for counts whose sum wraps around to 0. */
    uint32_t sums[MOST_BOARDS] = {0};
    for (struct license license; license_next(&list, &license);) {
        const struct board *board = inventory_find_board(inventory, license.name);
        if (board)
            sums[board - inventory->boards] += (uint32_t)license.count;
    }
    for (size_t i = 0; i < inventory->board_count; i++)
        set->has[i] |= sums[i] > 0;
}

int board_set_add_range(struct board_set *set, const struct inventory *inventory, const char *list,
                        struct error *error)
{
    struct path_list names = {0};
    int status = name_range_expand(list, MOST_BOARDS, &names, error);
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        const struct board *board = inventory_find_board(inventory, names.paths[i]);
        if (board) {
            set->has[board - inventory->boards] = true;
        } else {
            error_set(error, ERROR_USAGE, "unknown board '%s'", names.paths[i]);
            status = error_remedy(error, "'cbmbatch licenses' lists the boards");
        }
    }
    path_list_free(&names);
    return status;
}

void board_set_find_neighbours(const struct board_set *set, const struct inventory *inventory,
                               struct board_set *neighbours)
{
    memset(neighbours, 0, sizeof *neighbours);
    for (size_t i = 0; i < inventory->neighbour_count; i++) {
        const size_t *pair = inventory->neighbours[i];
        if (set->has[pair[0]] != set->has[pair[1]])
            neighbours->has[pair[set->has[pair[0]]]] = true;
    }
}

size_t board_set_count(const struct board_set *set, const struct inventory *inventory)
{
    size_t count = 0;
    for (size_t i = 0; i < inventory->board_count; i++)
        count += set->has[i];
    return count;
}

char *board_set_text(const struct board_set *set, const struct inventory *inventory)
{
    char *text = calloc(board_set_count(set, inventory) + 1, LONGEST_RANGE_NAME + 1), *end = text;
    for (size_t i = 0; text && i < inventory->board_count; i++)
        if (set->has[i])
            end = stpcpy(stpcpy(end, end == text ? "" : ","), inventory->boards[i].entry.name);
    return text;
}
