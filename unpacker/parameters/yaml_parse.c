/* Builds the tree of yaml_tree.h from libyaml's events. */
#include "unpacker/parameters/yaml_tree.h"

#include "common/text.h"

#include <ctype.h>
#include <jansson.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\xC2\xA0" /* comes with text from web pages */

enum {
    LAST_TAB_STOP = 1024, /* beyond it a tab is one space, so that a file cannot swell */
};

struct builder {
    struct tree *tree;
    yaml_parser_t parser;
    const char *unread;
    size_t column, tab_width;
    FILE *scalars;
    size_t scalar_bytes;
    uint32_t count, capacity; /* of the nodes */
    uint32_t weight;
    json_t *anchors; /* name to node */
};

/* An editor that indents with tabs uses fewer spaces than make a tab. */
static size_t tab_width_of(const char *text)
{
    size_t width = 2;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        const char *spaces = line + strspn(line, "\t");
        size_t count = strspn(spaces, " ");
        while (!strchr("#\n", spaces[strspn(spaces, " \t")]) && width <= count && width < 8)
            width *= 2;
    }
    return width;
}

/* YAML forbids tabs as indentation, so they become spaces. If tabs and spaces are mixed at random,
 * a line lands at the wrong depth, for which none of our formats has another meaning.
 * All keys and values are ASCII, so the encoding of comments does not matter. */
static int feed_parser(void *context, unsigned char *buffer, size_t size, size_t *filled)
{
    struct builder *builder = context;
    for (*filled = 0; *filled < size && *builder->unread; ++*filled) {
        bool is_hard_space = strncmp(builder->unread, NO_BREAK_SPACE, 2) == 0;
        builder->unread += is_hard_space;
        unsigned char byte = is_hard_space ? ' ' : (unsigned char)*builder->unread;
        builder->column = byte == '\n' ? 0 : builder->column + 1;
        builder->unread += byte != '\t' || builder->column % builder->tab_width == 0 ||
                           builder->column > LAST_TAB_STOP;
        buffer[*filled] = byte == '\t' ? ' ' : byte == '\n' || isprint(byte) ? byte : '_';
    }
    return 1;
}

static unsigned line_of(const struct builder *builder, yaml_mark_t mark)
{
    unsigned last = builder->tree->file->line_count;
    return mark.line < last ? (unsigned)mark.line + 1 : last;
}

static int next_event(struct builder *builder, yaml_event_t *event, struct error *error)
{
    const yaml_parser_t *parser = &builder->parser;
    const struct parameter_file *file = builder->tree->file;
    if (yaml_parser_parse(&builder->parser, event))
        return 0;
    if (parser->error == YAML_MEMORY_ERROR)
        return error_no_memory(error);
    unsigned line = line_of(builder, parser->problem_mark);
    const char *verdict = parser->problem_mark.line >= file->line_count ? "cut off" : "not YAML";
    if (parser->context)
        file_error(file, line, error, "%s: %s %s from line %u", verdict, parser->problem,
                   parser->context, line_of(builder, parser->context_mark));
    else
        file_error(file, line, error, "%s: %s", verdict, parser->problem);
    if (strstr(file->text, "\n\t") && strstr(file->text, "\n "))
        return error_remedy(error, "the file is indented with both tabs and spaces; use one kind");
    return -1;
}

static int add_node(struct builder *builder, struct node node, struct error *error)
{
    struct tree *tree = builder->tree;
    builder->weight += node.weight;
    if (builder->weight > MAX_YAML_NODES)
        return file_error_of_kind(tree->file, node.line, error, ERROR_TOO_LARGE,
                                  "more than %s values, with aliases written out",
                                  text_count(MAX_YAML_NODES).text);
    if (builder->count == builder->capacity) {
        builder->capacity = 2 * builder->capacity + 1024;
        struct node *nodes = reallocarray(tree->nodes, builder->capacity, sizeof *nodes);
        if (!nodes)
            return error_no_memory(error);
        tree->nodes = nodes;
    }
    tree->nodes[builder->count++] = node;
    return 0;
}

static int add_scalar(struct builder *builder, const yaml_event_t *event, unsigned line,
                      struct error *error)
{
    size_t length = event->data.scalar.length;
    struct node node = {NODE_SCALAR, line, (uint32_t)length, (uint32_t)builder->scalar_bytes, 0, 1};
    if (fwrite(event->data.scalar.value, 1, length + 1, builder->scalars) != length + 1)
        return error_no_memory(error);
    builder->scalar_bytes += length + 1;
    return add_node(builder, node, error);
}

/* An anchor counts only once its node is complete, so the tree has no cycles. */
static int add_alias(struct builder *builder, const char *name, unsigned line, struct error *error)
{
    json_t *index = json_object_get(builder->anchors, name);
    if (!index)
        return file_error(builder->tree->file, line, error, "the alias *%.40s has no anchor", name);
    struct node node = builder->tree->nodes[json_integer_value(index)];
    node.line = line;
    node.next = 0;
    return add_node(builder, node, error);
}

static int set_anchor(struct builder *builder, const yaml_char_t *name, uint32_t index,
                      struct error *error)
{
    if (!name)
        return 0;
    if (json_object_size(builder->anchors) == MAX_YAML_ANCHORS)
        return file_error_of_kind(builder->tree->file, builder->tree->nodes[index].line, error,
                                  ERROR_TOO_LARGE, "more than %d anchors", MAX_YAML_ANCHORS);
    return json_object_set_new(builder->anchors, (const char *)name, json_integer(index)) == 0
               ? 0
               : error_no_memory(error);
}

static int add_next(struct builder *builder, int depth, struct error *error);

static int add_collection(struct builder *builder, enum node_kind kind, unsigned line, int depth,
                          struct error *error)
{
    if (depth == MAX_YAML_DEPTH)
        return file_error_of_kind(builder->tree->file, line, error, ERROR_TOO_LARGE,
                                  "nested more than %d levels deep", MAX_YAML_DEPTH);
    uint32_t index = builder->count, weight_before = builder->weight, previous = 0;
    if (add_node(builder, (struct node){kind, line, 0, index + 1, 0, 1}, error) < 0)
        return -1;
    for (;;) {
        uint32_t child = builder->count;
        int status = add_next(builder, depth + 1, error);
        struct node *nodes = builder->tree->nodes;
        nodes[index].weight = builder->weight - weight_before;
        if (status <= 0)
            return status;
        if (nodes[index].count++ > 0)
            nodes[previous].next = child;
        previous = child;
    }
}

/* Returns 1 after a node, 0 at the end of the enclosing one, or -1. */
static int add_next(struct builder *builder, int depth, struct error *error)
{
    yaml_event_t event;
    if (next_event(builder, &event, error) < 0)
        return -1;
    unsigned line = line_of(builder, event.start_mark);
    uint32_t index = builder->count;
    const yaml_char_t *anchor = NULL;
    int status = 0;
    if (event.type == YAML_SCALAR_EVENT) {
        anchor = event.data.scalar.anchor;
        status = add_scalar(builder, &event, line, error);
    } else if (event.type == YAML_SEQUENCE_START_EVENT) {
        anchor = event.data.sequence_start.anchor;
        status = add_collection(builder, NODE_LIST, line, depth, error);
    } else if (event.type == YAML_MAPPING_START_EVENT) {
        anchor = event.data.mapping_start.anchor;
        status = add_collection(builder, NODE_MAP, line, depth, error);
    } else if (event.type == YAML_ALIAS_EVENT) {
        status = add_alias(builder, (const char *)event.data.alias.anchor, line, error);
    }
    if (status == 0)
        status = set_anchor(builder, anchor, index, error);
    yaml_event_delete(&event);
    return status < 0 ? -1 : builder->count > index;
}

struct boundary {
    yaml_event_type_t type;
    unsigned line;
    bool is_marked; /* with "---" or "..." */
};

static int next_boundary(struct builder *builder, struct boundary *boundary, struct error *error)
{
    yaml_event_t event;
    if (next_event(builder, &event, error) < 0)
        return -1;
    *boundary = (struct boundary){
        event.type, line_of(builder, event.start_mark),
        (event.type == YAML_DOCUMENT_START_EVENT && !event.data.document_start.implicit) ||
            (event.type == YAML_DOCUMENT_END_EVENT && !event.data.document_end.implicit)};
    yaml_event_delete(&event);
    return 0;
}

static int build(struct builder *builder, struct error *error)
{
    struct tree *tree = builder->tree;
    struct boundary stream, start, end;
    if (next_boundary(builder, &stream, error) < 0 || next_boundary(builder, &start, error) < 0)
        return -1;
    if (start.type != YAML_DOCUMENT_START_EVENT)
        return file_error(tree->file, start.line, error, "the file holds no data");
    if (add_next(builder, 0, error) < 0 || next_boundary(builder, &end, error) < 0 ||
        next_boundary(builder, &stream, error) < 0)
        return -1;
    if (stream.type != YAML_STREAM_END_EVENT)
        return file_error(tree->file, stream.line, error, "a second YAML document starts here");
    tree->lacks_end_mark = start.is_marked && !end.is_marked;
    const struct node *last = &tree->nodes[builder->count - 1];
    if (end.is_marked || last->kind != NODE_SCALAR || last->count > 0)
        return 0;
    file_error(tree->file, last->line, error, "cut off: the last value is missing");
    return error_remedy(error, "copy the file again; if it is whole, write [] for an empty list");
}

int tree_parse(struct tree *tree, struct parameter_file *file, struct error *error)
{
    *tree = (struct tree){.file = file};
    file->is_yaml = true;
    size_t size = 0;
    struct builder builder = {
        .tree = tree,
        .unread = file->text,
        .tab_width = tab_width_of(file->text),
        .scalars = open_memstream(&tree->scalars, &size),
        .anchors = json_object(),
    };
    int status = -1;
    if (builder.scalars && builder.anchors && yaml_parser_initialize(&builder.parser)) {
        yaml_parser_set_input(&builder.parser, feed_parser, &builder);
        status = build(&builder, error);
        yaml_parser_delete(&builder.parser);
    } else {
        error_no_memory(error);
    }
    if (builder.scalars && fclose(builder.scalars) != 0)
        status = error_no_memory(error);
    json_decref(builder.anchors);
    return status;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes);
    free(tree->scalars);
    *tree = (struct tree){0};
}
