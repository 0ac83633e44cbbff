#include "unpacker/detectors/sts/synth/readout_writer.h"

#include "unpacker/detectors/sts/rules/wiring.h"

/* The reverse of wiring_add_link. An ASIC never has the same position on both types of FEB. */
static void find_febs(const struct cabling_link *link, struct feb_wiring febs[LINK_FEBS])
{
    const struct elink_table table = wiring_standard_elinks();
    for (size_t number = 0; number < table.count; number++) {
        const struct elink_target *target = &table.targets[number];
        const struct cabling_elink *elink = &link->elinks[number];
        if (target->feb != UNCONNECTED)
            febs[target->feb] =
                (struct feb_wiring){elink->module, elink->p_side,
                                    elink->position != target->positions[0], elink->pulser};
    }
}

/* A FEB is of type B if its side, 1 for n, differs from the type of its module. */
static int type_of_module(const struct cabling *cabling, size_t module)
{
    struct feb_wiring febs[LINK_FEBS] = {0};
    for (size_t link = 0; link < cabling->link_count; link++) {
        find_febs(&cabling->links[link], febs);
        for (size_t i = 0; i < LINK_FEBS; i++)
            if (febs[i].module == (int32_t)module)
                return febs[i].p_side == febs[i].type_b;
    }
    return 0;
}

static void write_link(FILE *out, const struct cabling_link *link)
{
    struct feb_wiring febs[LINK_FEBS] = {0};
    find_febs(link, febs);
    fprintf(out, "  - equipmentId: 0x%04x\n    feb2module: [[", link->equipment);
    for (size_t i = 0; i < LINK_FEBS; i++)
        fprintf(out, "%s%d", i > 0 ? ", " : "", febs[i].module);
    fputs("]]\n    feb2moduleSide: [[", out);
    for (size_t i = 0; i < LINK_FEBS; i++)
        fprintf(out, "%s%d", i > 0 ? ", " : "", !febs[i].p_side);
    fputs("]]\n    febIsPulser: [[", out);
    for (size_t i = 0; i < LINK_FEBS; i++)
        fprintf(out, "%s%s", i > 0 ? ", " : "", febs[i].pulser ? "true" : "false");
    fputs("]]\n", out);
}

void write_standard_readout(FILE *out, const struct cabling *cabling)
{
    fprintf(out, "numAsicsPerFeb: %d\nmodules:\n", FEB_ASICS);
    for (size_t i = 0; i < cabling->module_count; i++)
        fprintf(out, "  - {address: 0x%08x, type: %d}\n", cabling->addresses[i],
                type_of_module(cabling, i));
    fputs("components:\n", out);
    for (size_t i = 0; i < cabling->link_count; i++)
        write_link(out, &cabling->links[i]);
    fputs("elinksFeb8_1:\n", out);
    const struct elink_table table = wiring_standard_elinks();
    for (const struct elink_target *elink = table.targets; elink < table.targets + table.count;
         elink++)
        fprintf(out, "  - {toFeb: %d, toAsicFebA: %d, toAsicFebB: %d}\n", elink->feb,
                elink->positions[0], elink->positions[1]);
}
