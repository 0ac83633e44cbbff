#include "common/compute/number_text.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

/* Holds any double, written out in full. */
static const size_t LONGEST_SPELLING = 1100;

const char *number_read(const char *text, const char *end, double *number)
{
    std::from_chars_result result = std::from_chars(text, end, *number);
    return result.ec == std::errc() ? result.ptr : nullptr;
}

bool number_read_whole(const char *text, const char *end, double *number)
{
    const std::string_view given(text, static_cast<size_t>(end - text));
    if (given.empty() || given.size() > LONGEST_SPELLING)
        return false;
    bool is_hexadecimal = given.find_first_of("xX") != given.npos;
    char plain[LONGEST_SPELLING + 1], *plain_end = plain;
    for (char letter : given) {
        bool is_fortran_exponent = !is_hexadecimal && (letter == 'D' || letter == 'd');
        *plain_end++ = letter == ',' ? '.' : is_fortran_exponent ? 'e' : letter;
    }
    *plain_end = '\0';
    if (number_read(plain, plain_end, number) == plain_end)
        return true;
    /* This also takes a plus sign, hexadecimal, and numbers too small or large for a double. */
    char *stop = nullptr;
    *number = std::strtod(plain, &stop);
    return stop == plain_end;
}

char *number_write(char *text, double number)
{
    return std::to_chars(text, text + LONGEST_NUMBER, number).ptr;
}
