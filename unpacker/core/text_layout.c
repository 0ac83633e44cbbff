#include "unpacker/core/text_layout.h"

struct text_field *text_layout_add(struct text_layout *layout, const struct table_spec *spec,
                                   int column, const char *name)
{
    struct text_field *field = &layout->fields[layout->count++];
    *field = (struct text_field){.name = name, .column = column, .type = TYPE_U32};
    if (column == NO_COLUMN)
        return field;
    field->type = spec->columns[column].type;
    field->is_address = spec->columns[column].role == ROLE_ADDRESS;
    if (!name)
        field->name = field->is_address ? "address" : spec->columns[column].name;
    return field;
}

void text_layout_of(const struct content *content, size_t table, struct text_layout *layout)
{
    const struct table_spec *spec = &content->tables[table].spec;
    layout->count = 0;
    if (spec->lay_out_text) {
        spec->lay_out_text(content, table, layout);
        return;
    }
    for (int column = 0; *spec->columns[column].name; column++)
        text_layout_add(layout, spec, column, NULL);
}
