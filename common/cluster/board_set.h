/* Sets of the inventory's boards, and Slurm's lists of licences. */
#ifndef CBM_COMMON_CLUSTER_BOARD_SET_H
#define CBM_COMMON_CLUSTER_BOARD_SET_H

#include "common/cluster/inventory.h"

/* A plain value, which starts as {0}. */
struct board_set {
    bool has[MOST_BOARDS];
};

/* One entry of a list such as "W0F1,cbm_gpu:2". */
struct license {
    unsigned long count;
    const char *text; /* the entry as it is written */
    int length;
    char name[LONGEST_RANGE_NAME + 2]; /* a longer one is cut, and matches none of ours */
};

/* Reads the entry at `*list`, which may be NULL, and moves on. Returns false at the end. */
bool license_next(const char **list, struct license *license);
/* The sum of that licence's counts. */
unsigned long license_count(const char *list, const char *name);
/* Whether `list` is sure to get each licence of `kept`, which names none twice, with that count. */
bool license_list_covers(const char *list, const char *kept);

/* Adds the boards of a list of licences, and passes over all else. */
void board_set_add_licenses(struct board_set *set, const struct inventory *inventory,
                            const char *list);
/* Adds the boards of a list with ranges. An unknown one is ERROR_USAGE. */
int board_set_add_range(struct board_set *set, const struct inventory *inventory, const char *list,
                        struct error *error);
/* The neighbours of the set that are not in it. */
void board_set_find_neighbours(const struct board_set *set, const struct inventory *inventory,
                               struct board_set *neighbours);

size_t board_set_count(const struct board_set *set, const struct inventory *inventory);
/* The names with commas, in the inventory's order, for the caller to free. May be NULL. */
char *board_set_text(const struct board_set *set, const struct inventory *inventory);

#endif
