/* Text that JSON and MySQL can hold. */
#ifndef CBM_JOBS_CBMBATCH_UTF8_H
#define CBM_JOBS_CBMBATCH_UTF8_H

#include <stdbool.h>

bool text_is_utf8(const char *text);
bool text_has_controls(const char *text);
/* A copy that is valid UTF-8, for the caller to free. May be NULL. */
char *text_as_utf8(const char *text);

#endif
