#include "unpacker/source/systems.h"

const char *system_name(uint8_t system)
{
    static const char *const names[UINT8_MAX + 1] = {
        [0x10] = "STS",  [0x20] = "MVD", [0x30] = "RICH", [0x40] = "TRD",  [0x48] = "TRD2D",
        [0x50] = "MUCH", [0x60] = "TOF", [0x80] = "PSD",  [0x90] = "BMON", [0xF0] = "pattern",
    };
    return names[system] ? names[system] : "unknown";
}
