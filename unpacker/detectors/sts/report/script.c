#include "unpacker/detectors/sts/report/script.h"

#include "common/embed.h"

#include <stdio.h>

EMBED_TEXT(modules_script, "unpacker/detectors/sts/report/modules.js");
EMBED_TEXT(quality_script, "unpacker/detectors/sts/report/quality.js");

char *report_script(void)
{
    char *script = NULL;
    return asprintf(&script, "%s%s", modules_script, quality_script) < 0 ? NULL : script;
}
