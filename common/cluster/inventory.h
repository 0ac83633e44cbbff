/* The cluster's nodes, GPUs and boards, from the file that docs/configuration.md describes. */
#ifndef CBM_COMMON_CLUSTER_INVENTORY_H
#define CBM_COMMON_CLUSTER_INVENTORY_H

#include "common/cluster/name_range.h"

#include <netinet/in.h>

/* The two counted licences. Every other one of ours is a board. */
#define SLOT_LICENSE "cbm_node"
#define GPU_LICENSE "cbm_gpu"

enum {
    MOST_NODES = 20000,
    MOST_BOARDS = 20000,
    MOST_NEIGHBOUR_PAIRS = 1000000,
    MOST_GPUS_PER_NODE = 64
};

/* Nodes and boards begin alike, so that one search serves both. */
struct inventory_entry {
    char name[LONGEST_RANGE_NAME + 1];
    unsigned line;
};

struct inventory_node {
    struct inventory_entry entry;
    int slots, gpus;
    struct path_list gpu_uuids; /* empty, or one for each GPU */
};

struct board {
    struct inventory_entry entry;
    size_t node;
    char address[INET6_ADDRSTRLEN]; /* as inet_ntop writes it, or empty */
};

/* Starts as {0}. Nodes and boards are in the file's order. */
struct inventory {
    struct inventory_node *nodes;
    struct board *boards;
    size_t (*neighbours)[2]; /* pairs of boards on one node; each is the other's neighbour */
    size_t node_count, board_count, neighbour_count;
    const struct inventory_entry **nodes_by_name, **boards_by_name;
};

/* Call inventory_free after a failure too. */
int inventory_load(struct inventory *inventory, const char *path, struct error *error);
void inventory_free(struct inventory *inventory);

/* These ignore letter case, as newer releases of Slurm do for licences. NULL if there is none. */
const struct inventory_node *inventory_find_node(const struct inventory *inventory,
                                                 const char *name);
const struct board *inventory_find_board(const struct inventory *inventory, const char *name);

/* A GPU's name in the table of licences: "node1:gpu0". */
struct gpu_name {
    char text[LONGEST_RANGE_NAME + 16];
};
struct gpu_name inventory_gpu_name(const char *node, unsigned index);

#endif
