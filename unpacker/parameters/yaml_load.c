/* Runs libyaml's loader, which has no limits of its own. Those that protect the loader are checked
 * whenever it asks for more text; those that protect our readers, once it is done. */
#include "unpacker/parameters/yaml_tree.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>

enum {
    BYTES_BETWEEN_CHECKS = 1024
};

struct loader {
    struct parameter_file *file;
    yaml_parser_t parser;
    const char *unread;
    struct error *error;
};

static int refuse_depth(const struct parameter_file *file, unsigned line, struct error *error)
{
    return file_error_of_kind(file, line, error, ERROR_TOO_LARGE, "nested more than %d levels deep",
                              MAX_YAML_DEPTH);
}

static int refuse_size(const struct parameter_file *file, unsigned line, struct error *error)
{
    return file_error_of_kind(file, line, error, ERROR_TOO_LARGE,
                              "more than %s values, with aliases written out",
                              text_count(MAX_YAML_NODES).text);
}

static unsigned line_of(const struct parameter_file *file, yaml_mark_t mark)
{
    return mark.line < file->line_count ? (unsigned)mark.line + 1 : file->line_count;
}

static int check_loader(const struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    unsigned line = line_of(loader->file, parser->mark);
    if (parser->flow_level > MAX_YAML_DEPTH ||
        parser->indents.top - parser->indents.start > MAX_YAML_DEPTH)
        return refuse_depth(loader->file, line, loader->error);
    if (parser->aliases.top - parser->aliases.start > MAX_YAML_ANCHORS)
        return file_error_of_kind(loader->file, line, loader->error, ERROR_TOO_LARGE,
                                  "more than %s anchors", text_count(MAX_YAML_ANCHORS).text);
    if (parser->document &&
        parser->document->nodes.top - parser->document->nodes.start > MAX_YAML_NODES)
        return refuse_size(loader->file, line, loader->error);
    return 0;
}

/* All keys and values are ASCII. Other bytes are masked, so that comments may hold any. */
static int feed_loader(void *context, unsigned char *buffer, size_t size, size_t *filled)
{
    struct loader *loader = context;
    *filled = strnlen(loader->unread, size < BYTES_BETWEEN_CHECKS ? size : BYTES_BETWEEN_CHECKS);
    for (size_t i = 0; i < *filled; i++) {
        unsigned char byte = (unsigned char)*loader->unread++;
        buffer[i] = isprint(byte) || byte == '\n' || byte == '\t' ? byte : '_';
    }
    return check_loader(loader) == 0;
}

static bool is_indented_with_tab(const struct parameter_file *file, unsigned line)
{
    const char *start = file->plain_text;
    while (--line > 0)
        start = strchr(start, '\n') + 1;
    return start[strspn(start, " ")] == '\t';
}

static int load_document(struct loader *loader, yaml_document_t *document)
{
    const yaml_parser_t *parser = &loader->parser;
    const struct parameter_file *file = loader->file;
    struct error *error = loader->error;
    if (yaml_parser_load(&loader->parser, document))
        return 0;
    if (parser->error == YAML_READER_ERROR) /* from check_loader */
        return -1;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return error_no_memory(error);
    unsigned line = line_of(file, parser->problem_mark);
    const char *verdict = parser->problem_mark.line >= file->line_count ? "cut off" : "not YAML";
    if (is_indented_with_tab(file, line)) {
        file_error(file, line, error, "not YAML: the line starts with a tab");
        return error_remedy(error, "indent with spaces, as YAML demands");
    }
    if (!parser->context)
        return file_error(file, line, error, "%s: %s", verdict, parser->problem);
    return file_error(file, line, error, "%s: %s, %s from line %u", verdict, parser->problem,
                      parser->context, line_of(file, parser->context_mark));
}

/* Visits the nodes as a reader would, through aliases, which may also lead in a circle. */
static int check_extent(struct node node, int depth, size_t *visited, struct error *error)
{
    if (++*visited > MAX_YAML_NODES)
        return refuse_size(node.tree->file, node.line, error);
    if (node.count > 0 && depth == MAX_YAML_DEPTH)
        return refuse_depth(node.tree->file, node.line, error);
    bool is_map = node.kind == NODE_MAP;
    for (size_t i = 0; i < node.count; i++) {
        struct node child = is_map ? node_value(node, i) : node_item(node, i);
        if ((is_map && check_extent(node_key(node, i), depth + 1, visited, error) < 0) ||
            check_extent(child, depth + 1, visited, error) < 0)
            return -1;
    }
    return 0;
}

static int load_only_document(struct loader *loader, struct tree *tree, struct error *error)
{
    const yaml_document_t *document = &tree->document;
    yaml_document_t second;
    if (load_document(loader, &tree->document) < 0)
        return -1;
    if (document->nodes.top == document->nodes.start)
        return file_error(tree->file, tree->file->line_count, error, "the file holds no data");
    if (load_document(loader, &second) < 0)
        return -1;
    unsigned second_line = line_of(tree->file, second.start_mark);
    bool has_second = yaml_document_get_root_node(&second);
    yaml_document_delete(&second);
    if (has_second)
        return file_error(tree->file, second_line, error, "a second YAML document starts here");

    tree->root = tree_node(tree, 1);
    tree->lacks_end_mark = !document->start_implicit && document->end_implicit;
    size_t visited = 0;
    return check_extent(tree->root, 0, &visited, error);
}

int tree_load(struct tree *tree, struct parameter_file *file, struct error *error)
{
    *tree = (struct tree){.file = file};
    file->is_yaml = true;
    struct loader loader = {.file = file, .unread = file->plain_text, .error = error};
    if (!yaml_parser_initialize(&loader.parser))
        return error_no_memory(error);
    yaml_parser_set_input(&loader.parser, feed_loader, &loader);
    int status = load_only_document(&loader, tree, error);
    yaml_parser_delete(&loader.parser);
    return status;
}

void tree_free(struct tree *tree)
{
    yaml_document_delete(&tree->document);
    *tree = (struct tree){0};
}

int tree_check_end(const struct tree *tree, const char *sign, struct error *error)
{
    struct parameter_file *file = tree->file;
    if (!tree->lacks_end_mark)
        return 0;
    int node_count = (int)(tree->document.nodes.top - tree->document.nodes.start);
    if (!sign && tree_node(tree, node_count).kind == NODE_EMPTY)
        sign = "the last key has no value";
    /* A copy breaks off at any byte. In UTF-16 a line end may have a zero after it. */
    const char *last = file->bytes + file->size - 1;
    if (!sign && !strchr("\r\n", *last ? *last : last[-1]))
        sign = "the text ends within a line";
    if (!sign) {
        file_warn(file, file->line_count,
                  "the file starts with '---' but does not end with '...'; it may be cut off");
        return 0;
    }
    file_error(file, file->line_count, error, "cut off: %s, and the last line '...' is missing",
               sign);
    return error_remedy(error, "copy the file again; if it is whole, add a last line '...'");
}

struct node tree_node(const struct tree *tree, int number)
{
    const yaml_node_t *source = &tree->document.nodes.start[number - 1];
    struct node node = {
        .line = line_of(tree->file, source->start_mark), .tree = tree, .source = source};
    if (source->type == YAML_SEQUENCE_NODE) {
        node.kind = NODE_LIST;
        node.count = (size_t)(source->data.sequence.items.top - source->data.sequence.items.start);
    } else if (source->type == YAML_MAPPING_NODE) {
        node.kind = NODE_MAP;
        node.count = (size_t)(source->data.mapping.pairs.top - source->data.mapping.pairs.start);
    } else {
        node.kind = source->data.scalar.length > 0 ? NODE_SCALAR : NODE_EMPTY;
    }
    return node;
}
