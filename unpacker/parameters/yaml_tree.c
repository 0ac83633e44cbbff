#include "unpacker/parameters/yaml_tree.h"

#include <string.h>
#include <strings.h>

const struct node *tree_first(const struct tree *tree, const struct node *parent)
{
    return parent->kind != NODE_SCALAR && parent->count > 0 ? &tree->nodes[parent->first] : NULL;
}

const struct node *tree_next(const struct tree *tree, const struct node *node)
{
    return node->next ? &tree->nodes[node->next] : NULL;
}

struct token tree_token(const struct tree *tree, const struct node *node)
{
    if (node->kind == NODE_SCALAR)
        return (struct token){tree->scalars + node->first, node->count, node->line};
    return (struct token){node->kind == NODE_LIST ? "[...]" : "{...}", 5, node->line};
}

int tree_expect(const struct tree *tree, const struct node *node, enum node_kind kind,
                const char *what, struct error *error)
{
    if (node->kind == kind || node->count == 0)
        return 0;
    return file_error(tree->file, node->line, error, "%s must be %s, not %s", what,
                      kind == NODE_LIST ? "a list" : "a map of keys and values",
                      token_quote(tree_token(tree, node)).text);
}

static size_t position_of(const struct tree *tree, const struct node *key, const char *const *names)
{
    size_t position = 0;
    while (names[position] && !token_is(tree_token(tree, key), names[position]))
        position++;
    return position;
}

int tree_fields(const struct tree *tree, const struct node *map, const char *what,
                const char *const *names, size_t needed, const struct node **values,
                struct error *error)
{
    for (size_t i = 0; names[i]; i++)
        values[i] = NULL;
    if (tree_expect(tree, map, NODE_MAP, what, error) < 0)
        return -1;
    const struct node *first = tree_first(tree, map);
    for (const struct node *key = first; key; key = tree_next(tree, tree_next(tree, key))) {
        size_t i = position_of(tree, key, names);
        if (names[i] && values[i])
            return file_error(tree->file, key->line, error, "%s is given twice", names[i]);
        if (names[i])
            values[i] = tree_next(tree, key);
    }
    for (size_t i = 0; i < needed; i++)
        if (!values[i])
            return file_error(tree->file, map->line, error, "%s needs the key %s", what, names[i]);
    for (const struct node *key = first; key; key = tree_next(tree, tree_next(tree, key)))
        if (!names[position_of(tree, key, names)])
            file_warn(tree->file, key->line, "the unknown key %s is ignored",
                      token_quote(tree_token(tree, key)).text);
    return 0;
}

static const char *without_sign(struct token token)
{
    return token.start + (*token.start == '-' || *token.start == '+');
}

static int base_of(struct token token)
{
    return strncasecmp(without_sign(token), "0x", 2) == 0 ? 16 : 10;
}

bool tree_is_integer(const struct tree *tree, const struct node *node)
{
    struct token token = tree_token(tree, node);
    int64_t value;
    return token_is_integer(token, base_of(token), &value);
}

int tree_integer(const struct tree *tree, const struct node *node, struct quantity quantity,
                 int64_t *value, struct error *error)
{
    struct token token = tree_token(tree, node);
    if (file_integer(tree->file, token, base_of(token), quantity, value, error) < 0)
        return -1;
    if (base_of(token) == 16 || *without_sign(token) != '0' || (*value > -8 && *value < 8))
        return 0;
    return file_error(tree->file, node->line, error,
                      "%s can be read as octal or as decimal; write it without the leading 0",
                      token_quote(token).text);
}

int tree_boolean(const struct tree *tree, const struct node *node, bool *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "n", "y", "no", "yes", "off", "on"};
    struct token token = tree_token(tree, node);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(token.start, words[i]) == 0) {
            *value = i % 2;
            return 0;
        }
    }
    return file_error(tree->file, node->line, error, "expected true, false, y or n, not %s",
                      token_quote(token).text);
}

int tree_check_end(const struct tree *tree, const char *sign, struct error *error)
{
    struct parameter_file *file = tree->file;
    if (!tree->lacks_end_mark)
        return 0;
    if (!sign) {
        file_warn(file, file->line_count,
                  "the file starts with '---' but does not end with '...'; it may be cut off");
        return 0;
    }
    file_error(file, file->line_count, error, "cut off: %s, and the last line '...' is missing",
               sign);
    return error_remedy(error, "copy the file again; if it is whole, add a last line '...'");
}
