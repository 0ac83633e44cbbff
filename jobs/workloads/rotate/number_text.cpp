#include "jobs/workloads/rotate/number_text.h"

#include <charconv>

const char *number_read(const char *text, const char *end, double *number)
{
    std::from_chars_result result = std::from_chars(text, end, *number);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *number_write(char *text, double number)
{
    return std::to_chars(text, text + LONGEST_NUMBER, number).ptr;
}
