/* What the writer and the reader of CbmRoot's .rra files share. See docs/formats.md. */
#ifndef CBM_UNPACKER_RRA_LAYOUT_H
#define CBM_UNPACKER_RRA_LAYOUT_H

#include "unpacker/source/archive.h"

/* The header has no field for settings, but any user name will do. They follow it, as JSON. */
#define RRA_SETTINGS_MARK " cbmunpack:"

enum {
    RRA_LIBRARY_VERSION = 18, /* a reader refuses numbers above its own */
    RRA_DESCRIPTOR_VERSION = 2,
    RRA_SETTINGS_VERSION = 1, /* their format_version */
    /* A digi keeps 17 bits of its address. The others are the same for all modules. */
    RRA_ADDRESS_SHIFT = 4,
    RRA_ADDRESS_BITS = 0x1ffff << RRA_ADDRESS_SHIFT,
    RRA_ADDRESS_BASE = 0x10000002,
};

struct rra_digi {
    uint32_t time;        /* below the top bit of the address */
    uint16_t channel_adc; /* 11 and 5 bits */
    uint16_t address;
};

_Static_assert(sizeof(struct rra_digi) == 8, "the layout is that of the file");

/* What wraps a field's vector. */
enum rra_shape {
    RRA_BARE,
    RRA_PARTITIONED, /* offsets and addresses follow */
    RRA_NAMED        /* a name follows */
};

enum {
    RRA_STS_FIELD = 1,
    RRA_FIELDS = 15
};

/* The fields of a record, after the index and the start of its timeslice. */
extern const struct rra_field {
    const char *name;
    size_t element_size; /* 0 if it is not fixed or not known */
    enum rra_shape shape;
    bool has_previous_type; /* and so shares its class information */
} rra_fields[RRA_FIELDS];

/* Starts as {0}. */
struct rra_classes {
    struct class_info record;
    struct field_classes {
        struct class_info wrapper, vector, element;
    } fields[RRA_FIELDS];
};

static inline struct field_classes *classes_of_field(struct rra_classes *classes, int number)
{
    return &classes->fields[number - rra_fields[number].has_previous_type];
}

#endif
