#include "unpacker/stages/events/events_formats.h"

#include "unpacker/stages/events/config.h"

#include <jansson.h>
#include <string.h>

static bool has_several_detectors(const struct content *content)
{
    return !json_object_get(content->description, "trigger");
}

const struct rra_codec events_rra_codec = {.list = RRA_EVENTS, .applies = has_several_detectors};

static int find_count(const struct content *content, const struct table_spec *spec,
                      const char *name)
{
    for (int column = 0; *spec->columns[column].name; column++)
        if (spec->columns[column].role == ROLE_ROW_COUNT &&
            strcmp(content->tables[spec->columns[column].target].spec.name, name) == 0)
            return column;
    return NO_COLUMN;
}

void lay_out_events(const struct content *content, size_t table, struct text_layout *layout)
{
    const struct table_spec *spec = &content->tables[table].spec;
    struct text_field *time = text_layout_add(layout, spec, 0, NULL);
    if (!has_several_detectors(content)) {
        time->has_one_decimal = true;
        text_layout_add(layout, spec, find_count(content, spec, event_detector_names[0]), "digis");
        return;
    }
    /* Each has its field in the dump, unpacked or not. */
    for (size_t i = 0; i <= EVENT_RICH; i++)
        text_layout_add(layout, spec, find_count(content, spec, event_detector_names[i]),
                        event_detector_names[i]);
}
