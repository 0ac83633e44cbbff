#include "tests/unit/unpacker/support/odd_trd_rich.h"

#include <stdio.h>

static void write_trd(FILE *out)
{
    enum {
        ELINKS = 70
    };
    fputs("readoutMap:\n  1: &asics [[65535", out);
    for (int elink = 1; elink < ELINKS; elink++)
        fprintf(out, ", %d", 900 * elink);
    fputs("]]\n  2: *asics\nelinkTimeOffset:\n  0: [0", out);
    for (int elink = 1; elink < ELINKS; elink++)
        fprintf(out, ", %d", elink * 37 % 201 - 100);
    fputs("]\nchannelMap:\n  2: [[[4294967295, 5], []]]\n  1:\n  -\n", out);
    for (int elink = 0; elink < ELINKS - 10; elink++) {
        fprintf(out, "    - [%d", elink);
        for (int channel = 1; channel < (elink % 9 == 8 ? 11 : 16); channel++)
            fprintf(out, ", %d", elink * 100 + channel);
        fputs("]\n", out);
    }
}

/* FASP 2 is missing, and FASP 3 shares its pads with FASP 0. */
static void write_trd2d(FILE *out)
{
    static const int fasps[] = {0, 1, 3, 36, 37, 63}, first_channels[] = {0, 16, 0, 32, 2864, 48};
    fputs("readoutMap: {1: {moduleId: 0x135, fiberId: 0}, 2: {moduleId: 5, fiberId: 1}}\n"
          "channelMap:\n  1: &fasps\n",
          out);
    for (size_t i = 0; i < sizeof fasps / sizeof *fasps; i++) {
        fprintf(out, "    %d:\n", fasps[i]);
        for (int number = first_channels[i]; number < first_channels[i] + 16; number++)
            fprintf(out, "    - {address: %d, mask: false, toff: %d, thres: 0}\n",
                    number % 2 == (i == 2) ? -number : number,
                    number % 7 - (number % 16 == 15) * 9);
    }
    fputs("  2: *fasps\n", out);
}

/* Only for the module of the first link. */
static void write_calibration(FILE *out)
{
    static const char *const gains[] = {"1", "0.961488", "1.07366", "1", "-2.5", "40", "3e38"};
    fputs("sCalib: 900.5\ncalibMap:\n  0x135:\n", out);
    for (int i = 0; i < 64; i++)
        fprintf(out,
                "  - %s{mask: false, toff: 0, bline: %d.37, gainfee: %s, noise: "
                "{delay: 50, window: 100, dnoise: %d, snoise: %d}}\n",
                i == 0 ? "&plain " : "", i % 11 - 5, gains[i / 4 % 7], i % 8 == 7 ? 90 * i : 0,
                i % 3 == 2 ? 20 * i : 0);
    for (int i = 64; i < 2880; i++)
        fputs("  - *plain\n", out);
}

static void write_rich(FILE *out)
{
    fputs("links:\n", out);
    for (int link = 0; link < 2; link++) {
        fprintf(out, "- equipmentId: %d\n  boards:\n", link);
        for (int board = 2; board >= 0; board--) {
            fprintf(out, "    %d: [0", ODD_BOARD + board);
            for (int channel = 1; channel <= 32; channel++)
                fprintf(out, ", %d.35", link + board * channel % 17);
            fputs("]\n", out);
        }
    }
}

int open_odd_variant(struct open_detector *detector, const char *name, unsigned variant,
                     struct error *error)
{
    static const int32_t offsets[ODD_VARIANTS / 2] = {1300, -510, INT32_MAX, INT32_MIN};
    bool is_trd2d = strcmp(name, "trd2d") == 0;
    FILE *out = fopen("readout.yaml", "w");
    if (out) {
        fprintf(out, "timeOffset: %d\n", offsets[variant / 2]);
        (is_trd2d ? write_trd2d : strcmp(name, "trd") == 0 ? write_trd : write_rich)(out);
        fclose(out);
    }
    char readout[64];
    snprintf(readout, sizeof readout, "--%s-readout=readout.yaml", name);
    const char *words[4] = {readout};
    size_t count = 1;
    if (is_trd2d && (out = fopen("calibration.yaml", "w"))) {
        write_calibration(out);
        fclose(out);
        words[count++] = "--trd2d-calibration=calibration.yaml";
    }
    words[count] = variant % 2 ? "--verbatim" : NULL;
    return detector_open(detector, name, words, error);
}
