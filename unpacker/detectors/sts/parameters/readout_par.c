/* The readout in mStsPar.par. */
#include "unpacker/detectors/sts/parameters/readout.h"

#include "unpacker/parameters/par_file.h"

#include <stdlib.h>

enum entry_name {
    MODULE_COUNT,
    LINK_COUNT,
    MODULE_TYPES, /* from here on, a value for each module */
    ADDRESSES,
    CENTRES_X,
    CENTRES_Y,
    EQUIPMENT_IDS, /* for each link */
    ACTIVE_FLAGS,
    FEB_MODULES, /* for each FEB */
    FEB_SIDES,
    FEB_PULSERS,
    ADC_GAINS,
    ADC_BASES,
    THRESHOLD_GAINS,
    THRESHOLD_OFFSETS,
    ENTRY_NAMES
};

static const struct quantity module_count = {"a number of modules", 1, MAX_MODULES};
static const struct quantity link_count = {"a number of links", 1, MAX_FEBS / LINK_FEBS};

static const struct par_spec specs[ENTRY_NAMES + 1] = {
    [MODULE_COUNT] = {"NbModules", PAR_INT, &module_count},
    [LINK_COUNT] = {"NrOfDpbs", PAR_INT, &link_count},
    [MODULE_TYPES] = {"ModuleType", PAR_INT, NULL},
    [ADDRESSES] = {"ModAddress", PAR_INT, &readout_address},
    [CENTRES_X] = {"ModCenterPosX", PAR_DOUBLE, NULL},
    [CENTRES_Y] = {"ModCenterPosY", PAR_DOUBLE, NULL},
    [EQUIPMENT_IDS] = {"DbpIdArray", PAR_INT, &readout_equipment},
    [ACTIVE_FLAGS] = {"CrobActiveFlag", PAR_INT, NULL},
    [FEB_MODULES] = {"FebModuleIdx", PAR_INT, NULL},
    [FEB_SIDES] = {"FebModuleSide", PAR_INT, NULL},
    [FEB_PULSERS] = {"FebPulserFlag", PAR_INT, NULL},
    [ADC_GAINS] = {"FebAdcGain", PAR_DOUBLE, NULL},
    [ADC_BASES] = {"FebAdcBase", PAR_DOUBLE, NULL},
    [THRESHOLD_GAINS] = {"FebAdcThrGain", PAR_DOUBLE, NULL},
    [THRESHOLD_OFFSETS] = {"FebAdcThrOffs", PAR_INT, NULL},
};

struct container {
    struct readout *readout;
    struct par_container par;
};

static double number_at(const struct container *container, enum entry_name name, size_t index)
{
    return container->par.entries[name].values[index].number;
}

static unsigned line_at(const struct container *container, enum entry_name name, size_t index)
{
    return container->par.entries[name].values[index].line;
}

static int check_counts(const struct container *container, struct error *error)
{
    if (par_expect_count(&container->par, MODULE_COUNT, 1, NULL, error) < 0 ||
        par_expect_count(&container->par, LINK_COUNT, 1, NULL, error) < 0)
        return -1;
    for (size_t name = MODULE_TYPES; name < ENTRY_NAMES; name++) {
        enum entry_name source = name < EQUIPMENT_IDS ? MODULE_COUNT : LINK_COUNT;
        size_t needed = (size_t)number_at(container, source, 0);
        if (name >= FEB_MODULES)
            needed *= LINK_FEBS;
        if (par_expect_count(&container->par, name, needed, specs[source].name, error) < 0)
            return -1;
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
        file_warn(container->par.file, line_at(container, ACTIVE_FLAGS, link),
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
            file_warn(container->par.file, line,
                      "the ADC calibration of FEB %zu is ignored; only --rules production uses it",
                      feb);
            return 0;
        }
        if (value <= -1 || value >= ADC_VALUES)
            return file_error(
                container->par.file, line, error,
                "FebAdcGain, FebAdcBase and the threshold of FEB %zu turn ADC %d into "
                "%g, but a digi holds only 0 to %d",
                feb, adc, value, ADC_VALUES - 1);
        if (!cabling->adc_maps &&
            create_adc_maps(cabling, container->par.entries[ADC_GAINS].count, error) < 0)
            return -1;
        cabling->adc_maps[feb][adc] = (uint8_t)value;
    }
    return 0;
}

static int read_container(struct container *container, struct error *error)
{
    size_t modules = container->par.entries[ADDRESSES].count;
    size_t links = container->par.entries[EQUIPMENT_IDS].count;
    if (check_counts(container, error) < 0 ||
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

int readout_parse_par(struct readout *readout, struct error *error)
{
    struct container container = {.readout = readout};
    int status = par_read(&container.par, readout->file, "CbmMcbm2018StsPar", specs, error);
    if (status == 0)
        status = read_container(&container, error);
    par_free(&container.par);
    return status;
}
