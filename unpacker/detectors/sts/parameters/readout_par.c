/* The readout in mStsPar.par: a FairRoot container with entries "Name: Type values". */
#include "unpacker/detectors/sts/parameters/readout.h"

#include <stdlib.h>

enum entry_name {
    MODULE_COUNT,
    LINK_COUNT,
    MODULE_TYPES,
    ADDRESSES,
    CENTRES_X,
    CENTRES_Y,
    EQUIPMENT_IDS,
    ACTIVE_FLAGS,
    FEB_MODULES,
    FEB_SIDES,
    FEB_PULSERS,
    ADC_GAINS,
    ADC_BASES,
    THRESHOLD_GAINS,
    THRESHOLD_OFFSETS,
    ENTRY_NAMES
};

enum extent {
    ONE,
    PER_MODULE,
    PER_LINK,
    PER_FEB
};

static const struct quantity module_count = {"a number of modules", 1, MAX_MODULES};
static const struct quantity link_count = {"a number of links", 1, MAX_FEBS / LINK_FEBS};
static const struct quantity integer = {"a whole number", INT32_MIN, INT32_MAX};
static const struct quantity real = {"a number", INT64_MIN, INT64_MAX};

static const struct entry_spec {
    const char *name;
    enum extent extent;
    const struct quantity *quantity;
} specs[ENTRY_NAMES] = {
    [MODULE_COUNT] = {"NbModules", ONE, &module_count},
    [LINK_COUNT] = {"NrOfDpbs", ONE, &link_count},
    [MODULE_TYPES] = {"ModuleType", PER_MODULE, &integer},
    [ADDRESSES] = {"ModAddress", PER_MODULE, &readout_address},
    [CENTRES_X] = {"ModCenterPosX", PER_MODULE, &real},
    [CENTRES_Y] = {"ModCenterPosY", PER_MODULE, &real},
    [EQUIPMENT_IDS] = {"DbpIdArray", PER_LINK, &readout_equipment},
    [ACTIVE_FLAGS] = {"CrobActiveFlag", PER_LINK, &integer},
    [FEB_MODULES] = {"FebModuleIdx", PER_FEB, &integer},
    [FEB_SIDES] = {"FebModuleSide", PER_FEB, &integer},
    [FEB_PULSERS] = {"FebPulserFlag", PER_FEB, &integer},
    [ADC_GAINS] = {"FebAdcGain", PER_FEB, &real},
    [ADC_BASES] = {"FebAdcBase", PER_FEB, &real},
    [THRESHOLD_GAINS] = {"FebAdcThrGain", PER_FEB, &real},
    [THRESHOLD_OFFSETS] = {"FebAdcThrOffs", PER_FEB, &integer},
};

struct container {
    struct readout *readout;
    struct parameter_file *file;
    struct token rest;
    struct entry {
        unsigned line; /* 0 until it is found */
        size_t count;
        struct value {
            double number; /* exact for the integers */
            unsigned line;
        } * values;
    } entries[ENTRY_NAMES];
};

bool readout_find_container(struct token *rest)
{
    struct token line;
    while (token_next_line(rest, &line))
        if (token_is(line, "[CbmMcbm2018StsPar]"))
            return true;
    return false;
}

/* Returns false at the end of the container. */
static bool next_line(struct container *container, struct token *line)
{
    while (token_next_line(&container->rest, line))
        if (*line->start != '/')
            return *line->start != '#';
    line->line = container->file->line_count;
    return false;
}

static int add_values(struct container *container, size_t name, struct token text,
                      struct error *error)
{
    const struct quantity *quantity = specs[name].quantity;
    struct entry *entry = &container->entries[name];
    for (struct token word; token_next_word(&text, &word); entry->count++) {
        double number = 0;
        int64_t whole = 0;
        if (quantity == &real
                ? file_real(container->file, word, real, &number, error) < 0
                : file_integer(container->file, word, 0, *quantity, &whole, error) < 0)
            return -1;
        if (entry->count < MAX_FEBS)
            entry->values[entry->count] =
                (struct value){quantity == &real ? number : (double)whole, word.line};
    }
    return 0;
}

static int start_entry(struct container *container, size_t name, struct token type,
                       struct error *error)
{
    struct entry *entry = &container->entries[name];
    const char *needed = specs[name].quantity == &real ? "Double_t" : "Int_t";
    if (entry->line)
        return file_error(container->file, type.line, error, "%s is given twice, first in line %u",
                          specs[name].name, entry->line);
    if (!token_is(type, needed))
        return file_error(container->file, type.line, error, "%s must have the type %s, not %s",
                          specs[name].name, needed, token_quote(type).text);
    entry->line = type.line;
    entry->values = calloc(MAX_FEBS, sizeof *entry->values);
    return entry->values ? 0 : error_no_memory(error);
}

static bool cut_backslash(struct token *line)
{
    bool has_one = line->start[line->length - 1] == '\\';
    line->length -= has_one;
    return has_one;
}

static int read_entry(struct container *container, struct token line, struct error *error)
{
    bool goes_on = cut_backslash(&line);
    const char *colon = memchr(line.start, ':', line.length);
    if (!colon) {
        file_error(container->file, line.line, error, "expected 'Name: Type values', not %s",
                   token_quote(line).text);
        return error_remedy(error, "each line of an array but the last must end in ' \\'");
    }
    struct token head = {line.start, (size_t)(colon - line.start), line.line}, word, type;
    struct token text = {colon + 1, line.length - head.length - 1, line.line};
    token_next_line(&head, &word);
    token_next_word(&text, &type);
    size_t name = 0;
    while (name < ENTRY_NAMES && !token_is(word, specs[name].name))
        name++;
    if (name == ENTRY_NAMES)
        file_warn(container->file, line.line, "the unknown entry %s is ignored",
                  token_quote(word).text);
    else if (start_entry(container, name, type, error) < 0)
        return -1;
    for (;; goes_on = cut_backslash(&text)) {
        if (name < ENTRY_NAMES && add_values(container, name, text, error) < 0)
            return -1;
        if (!goes_on)
            return 0;
        if (!next_line(container, &text))
            return file_error(container->file, text.line, error, "cut off in the values of %s",
                              token_quote(word).text);
    }
}

static double number_at(const struct container *container, enum entry_name name, size_t index)
{
    return container->entries[name].values[index].number;
}

static unsigned line_at(const struct container *container, enum entry_name name, size_t index)
{
    return container->entries[name].values[index].line;
}

/* The two counts come first in `specs`, so they are checked before they are used. */
static int check_entries(const struct container *container, unsigned last_line, struct error *error)
{
    for (int name = 0; name < ENTRY_NAMES; name++) {
        const struct entry *entry = &container->entries[name];
        enum extent extent = specs[name].extent;
        if (!entry->line) {
            file_error(container->file, last_line, error, "the container ends here, without %s",
                       specs[name].name);
            return error_remedy(error, "is the file cut off? Note that # ends the container; "
                                       "comments start with //");
        }
        enum entry_name source = extent == PER_MODULE ? MODULE_COUNT : LINK_COUNT;
        size_t needed = extent == ONE ? 1 : (size_t)number_at(container, source, 0);
        needed *= extent == PER_FEB ? LINK_FEBS : 1;
        if (entry->count != needed)
            return file_error(container->file, entry->line, error,
                              "%s has %zu values, but %s needs %zu", specs[name].name, entry->count,
                              extent == ONE ? "it" : specs[source].name, needed);
    }
    return 0;
}

static int read_link(struct container *container, size_t link, struct feb_wiring *febs,
                     struct error *error)
{
    for (size_t i = 0, feb = LINK_FEBS * link; i < LINK_FEBS; i++, feb++) {
        struct feb_entry entry = {
            .module = (int64_t)number_at(container, FEB_MODULES, feb),
            .side = (int64_t)number_at(container, FEB_SIDES, feb),
            .module_line = line_at(container, FEB_MODULES, feb),
            .side_line = line_at(container, FEB_SIDES, feb),
            .pulser = number_at(container, FEB_PULSERS, feb) != 0,
        };
        if (entry.side == UNCONNECTED)
            entry.module = UNCONNECTED;
        if (readout_wire_feb(container->readout, &entry, &febs[i], error) < 0)
            return -1;
    }
    uint16_t equipment = (uint16_t)number_at(container, EQUIPMENT_IDS, link);
    if (number_at(container, ACTIVE_FLAGS, link) == 0)
        file_warn(container->file, line_at(container, ACTIVE_FLAGS, link),
                  "CrobActiveFlag is ignored: link 0x%04x is unpacked, as in CbmRoot", equipment);
    struct elink_table table = wiring_standard_elinks();
    return readout_add_link(container->readout, equipment, line_at(container, EQUIPMENT_IDS, link),
                            &table, febs, LINK_FEBS, error);
}

static int create_adc_maps(struct cabling *cabling, size_t feb_count, struct error *error)
{
    if (!(cabling->adc_maps = calloc(feb_count, sizeof *cabling->adc_maps)))
        return error_no_memory(error);
    for (size_t feb = 0; feb < feb_count; feb++)
        for (int adc = 0; adc < ADC_VALUES; adc++)
            cabling->adc_maps[feb][adc] = (uint8_t)adc;
    return 0;
}

static int map_adc(struct container *container, size_t feb, struct error *error)
{
    struct cabling *cabling = container->readout->cabling;
    unsigned line = line_at(container, ADC_GAINS, feb);
    double threshold =
        number_at(container, THRESHOLD_GAINS, feb) * number_at(container, THRESHOLD_OFFSETS, feb);
    double base = number_at(container, ADC_BASES, feb) + threshold;
    for (int adc = 1; adc < ADC_VALUES; adc++) {
        double rise = (adc - 1) * number_at(container, ADC_GAINS, feb), value = base + rise;
        if (value >= adc && value < adc + 1)
            continue;
        if (container->readout->rules != RULES_PRODUCTION) {
            file_warn(container->file, line,
                      "the ADC calibration of FEB %zu is ignored; only --rules production uses it",
                      feb);
            return 0;
        }
        if (value <= -1 || value >= ADC_VALUES)
            return file_error(
                container->file, line, error,
                "FebAdcGain, FebAdcBase and the threshold of FEB %zu turn ADC %d into "
                "%g, but a digi holds only 0 to %d",
                feb, adc, value, ADC_VALUES - 1);
        if (!cabling->adc_maps &&
            create_adc_maps(cabling, container->entries[ADC_GAINS].count, error) < 0)
            return -1;
        cabling->adc_maps[feb][adc] = (uint8_t)value;
    }
    return 0;
}

static int read_container(struct container *container, struct error *error)
{
    struct token line;
    while (next_line(container, &line))
        if (read_entry(container, line, error) < 0)
            return -1;
    size_t modules = container->entries[ADDRESSES].count;
    size_t links = container->entries[EQUIPMENT_IDS].count;
    if (check_entries(container, line.line, error) < 0 ||
        readout_reserve(container->readout, modules, links, error) < 0)
        return -1;
    for (size_t i = 0; i < modules; i++)
        readout_add_module(container->readout, (uint32_t)number_at(container, ADDRESSES, i),
                           (int64_t)number_at(container, MODULE_TYPES, i),
                           line_at(container, ADDRESSES, i));
    for (size_t link = 0; link < links; link++) {
        struct feb_wiring febs[LINK_FEBS];
        if (read_link(container, link, febs, error) < 0)
            return -1;
        for (size_t i = 0; i < LINK_FEBS; i++)
            if (febs[i].module != UNCONNECTED &&
                map_adc(container, LINK_FEBS * link + i, error) < 0)
                return -1;
    }
    return 0;
}

int readout_parse_container(struct readout *readout, struct token rest, struct error *error)
{
    struct container container = {.readout = readout, .file = readout->file, .rest = rest};
    int status = read_container(&container, error);
    for (int name = 0; name < ENTRY_NAMES; name++)
        free(container.entries[name].values);
    return status;
}
