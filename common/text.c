#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct short_text text_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct short_text result = {""};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct short_text text_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.3g %s", bytes, units[unit]);
    return result;
}

struct short_text text_duration(double seconds)
{
    struct short_text result;
    unsigned whole = seconds > 0 && seconds < 4e9 ? (unsigned)(seconds + 0.5) : 0;
    if (whole < 10)
        snprintf(result.text, sizeof result.text, "%.2f s", seconds);
    else if (whole < 60)
        snprintf(result.text, sizeof result.text, "%u s", whole);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%u min %02u s", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%u h %02u min", whole / 3600, whole / 60 % 60);
    return result;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool text_ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), ending_length = strlen(ending);
    return length >= ending_length && strcasecmp(text + length - ending_length, ending) == 0;
}
