/* Numbers as people read them. A result lives until the end of its statement:
 * printf("%s digis", text_count(n).text). */
#ifndef CBM_COMMON_TEXT_H
#define CBM_COMMON_TEXT_H

#include <stdbool.h>
#include <stdint.h>

struct short_text {
    char text[32];
};

struct short_text text_count(uint64_t count);    /* 3,221,225,472 */
struct short_text text_bytes(double bytes);      /* 3.22 GB */
struct short_text text_duration(double seconds); /* 0.42 s, 3 min 05 s, 2 h 10 min */

/* "" for one, "s" otherwise. */
const char *text_plural(uint64_t count);

/* Ignores letter case. */
bool text_ends_with(const char *text, const char *ending);

#endif
