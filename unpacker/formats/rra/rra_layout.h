/* What the writer and the reader of CbmRoot's .rra files share. See docs/formats.md. */
#ifndef CBM_UNPACKER_RRA_LAYOUT_H
#define CBM_UNPACKER_RRA_LAYOUT_H

#include "unpacker/detectors/rra_codec.h"
#include "unpacker/source/archive.h"

/* The header has no field for settings, but any user name will do. They follow it, as JSON. */
#define RRA_SETTINGS_MARK " cbmunpack:"

enum {
    RRA_LIBRARY_VERSION = 18, /* a reader refuses numbers above its own */
    RRA_DESCRIPTOR_VERSION = 2,
    RRA_SETTINGS_VERSION = 1, /* their format_version */
    RRA_DIGI_SET_VERSION = 5,
    /* Events have two more lists than records, which are always empty. */
    RRA_PSD = RRA_LISTS,
    RRA_FSD,
    RRA_ALL_LISTS,
    RRA_EVENT_LISTS = 9,
    NO_TABLE = -1,
};

/* What wraps a list's vector in a record. */
enum rra_shape {
    RRA_BARE,
    RRA_PARTITIONED, /* offsets and addresses follow */
    RRA_NAMED        /* a name follows */
};

extern const struct rra_list_spec {
    const char *name;
    size_t element_size; /* 0 if it is not fixed or not known */
    enum rra_shape shape;
    bool has_previous_type; /* and so shares its class information */
} rra_lists[RRA_ALL_LISTS];

/* The lists of an event, in their order. Each has a wrapper there. */
extern const int rra_event_lists[RRA_EVENT_LISTS];

/* Starts as {0}. */
struct rra_classes {
    struct class_info record, digi_set;
    struct list_classes {
        struct class_info wrapper, vector, element;
    } lists[RRA_ALL_LISTS];
};

static inline struct list_classes *classes_of_list(struct rra_classes *classes, int list)
{
    return &classes->lists[list - rra_lists[list].has_previous_type];
}

/* Gives each list the table that has a codec for it, or NO_TABLE. */
void rra_find_tables(const struct content *content, int tables[RRA_ALL_LISTS]);

/* The column of `spec` that has the first row of its range in `target`, or -1. */
int rra_find_range(const struct table_spec *spec, int target);

#endif
