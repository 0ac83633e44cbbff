#include "tests/unit/unpacker/support/odd_readouts.h"

#include "unpacker/detectors/much/much.h"

#include <stdio.h>

/* 0, then each number up to `count` once, if `step` has no factor in common with it. */
static void write_shuffled(FILE *out, const char *key, unsigned count, unsigned step)
{
    fprintf(out, "%s: [0", key);
    for (unsigned i = 1; i < count; i++)
        fprintf(out, ", %u", i * step % count);
    fputs("]\n", out);
}

static void write_much(FILE *out)
{
    fputs("timeOffset: -2147483648\nmasked: [7, 21, 700, 4294967295]\nelink2Feb: [0", out);
    for (unsigned elink = 1; elink < MUCH_ELINKS; elink++)
        fprintf(out, ", %u", elink * 5 % MUCH_FEBS);
    fputs("]\nlinks:\n", out);
    for (unsigned link = 0; link < 2; link++) {
        fprintf(out, "- equipmentId: %u\n  febs:\n  - []\n", link);
        for (unsigned pad = ASIC_CHANNELS; pad < MUCH_LINK_CHANNELS; pad++)
            fprintf(out, "%s%u%s", pad % ASIC_CHANNELS == 0 ? "  - [" : ", ",
                    pad % (link == 0 ? 30 : 1000) * 7, (pad + 1) % ASIC_CHANNELS == 0 ? "]\n" : "");
    }
}

static void write_get4(FILE *out, int first_type, int second_type)
{
    fprintf(out,
            "timeOffset: 2147483647\nnFebsPerComponent: 10\nnAsicsPerFeb: 8\nnChannelsPerAsic: 4\n"
            "nCrobPerComponent: 2\neqIds: [1, 2]\ncrobs:\n"
            "- {moduleId: 1, rpcType: %d, rpcSide: 0, nRPC: 5, timeOffset: -2147483647}\n"
            "- {moduleId: 2, rpcType: %d, rpcSide: 1, nRPC: 5, timeOffset: -2147483648}\n"
            "- {moduleId: 3, rpcType: %d, rpcSide: 1, nRPC: 5, timeOffset: 2147483647}\n"
            "- {moduleId: 4, rpcType: -1, rpcSide: 0, nRPC: 5, timeOffset: -2147483600}\n",
            first_type, second_type, first_type);
}

int open_odd_readout(struct open_detector *detector, const char *name, bool verbatim,
                     struct error *error)
{
    FILE *out = fopen("readout.yaml", "w");
    if (out && strcmp(name, "much") == 0) {
        write_much(out);
    } else if (out && strcmp(name, "bmon") == 0) {
        write_get4(out, 5, 99);
    } else if (out) {
        write_get4(out, 0, 9);
        write_shuffled(out, "elink2Asic", 40, 7);
        write_shuffled(out, "asic2PadI", 32, 5);
    }
    if (out)
        fclose(out);
    char option[64];
    snprintf(option, sizeof option, "--%s-readout=readout.yaml", name);
    return detector_open(
        detector, name, (const char *const[]){option, verbatim ? "--verbatim" : NULL, NULL}, error);
}
