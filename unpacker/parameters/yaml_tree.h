/* One YAML document as a tree whose nodes know their lines. libyaml's own tree has no limits. */
#ifndef CBM_UNPACKER_YAML_TREE_H
#define CBM_UNPACKER_YAML_TREE_H

#include "unpacker/parameters/parameter_file.h"

enum {
    MAX_YAML_DEPTH = 32,
    MAX_YAML_ANCHORS = 1 << 16,
    MAX_YAML_NODES = 10000000, /* with aliases written out; a walk table for MAX_MODULES fits */
};

enum node_kind {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP
};

/* The children of a map are its keys and values in turn. */
struct node {
    enum node_kind kind;
    unsigned line;
    uint32_t count;  /* of the children, or of a scalar's characters */
    uint32_t first;  /* child, or place in `scalars` */
    uint32_t next;   /* sibling; 0 if there is none */
    uint32_t weight; /* how many nodes it stands for */
};

struct tree {
    struct parameter_file *file;
    struct node *nodes; /* the first is the root */
    char *scalars;
    bool lacks_end_mark; /* it starts with "---" like CbmRoot's own files, but has no "..." */
};

/* Call tree_free after a failure too. */
int tree_parse(struct tree *tree, struct parameter_file *file, struct error *error);
void tree_free(struct tree *tree);

/* These give NULL if there is no such node. */
const struct node *tree_first(const struct tree *tree, const struct node *parent);
const struct node *tree_next(const struct tree *tree, const struct node *node);

/* A scalar's text, or "[...]" or "{...}". */
struct token tree_token(const struct tree *tree, const struct node *node);

/* Checks for a list or a map. Anything empty passes as either. */
int tree_expect(const struct tree *tree, const struct node *node, enum node_kind kind,
                const char *what, struct error *error);

/* Finds the values of the keys in `names`, which ends with NULL. The first `needed` must be there;
 * any other may give NULL. Warns of all further keys. */
int tree_fields(const struct tree *tree, const struct node *map, const char *what,
                const char *const *names, size_t needed, const struct node **values,
                struct error *error);

/* Integers are decimal, or hexadecimal after 0x. */
bool tree_is_integer(const struct tree *tree, const struct node *node);
int tree_integer(const struct tree *tree, const struct node *node, struct quantity quantity,
                 int64_t *value, struct error *error);
int tree_boolean(const struct tree *tree, const struct node *node, bool *value,
                 struct error *error);

/* YAML that is cut between two lines is still YAML. So a missing end mark is an error if there is
 * another `sign` of a cut, and a warning if that is NULL. */
int tree_check_end(const struct tree *tree, const char *sign, struct error *error);

#endif
