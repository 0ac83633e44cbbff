#include "jobs/workloads/rotate/form.h"

#include <string.h>

const struct form form_angles = {2, {"phi", "theta"}};
const struct form form_angles_and_position = {5, {"phi", "theta", "x", "y", "z"}};
const struct form form_position = {3, {"x", "y", "z"}};
const struct form form_matrix = {9,
                                 {"r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33"}};

const struct form_choice tracks_choice = {
    {&form_angles_and_position, &form_angles},
    "'phi theta' or 'phi theta x y z'",
    "rows of 'x y z' need --matrices",
};
const struct form_choice positions_choice = {
    {&form_position},
    "'x y z'",
    "rows with angles need no --matrices",
};
const struct form_choice matrices_choice = {
    {&form_matrix},
    "the nine elements 'r11 r12 ... r33'",
    "track-rotate makes such a file from rows of 'phi theta'",
};

const struct form *form_of_width(const struct form_choice *choice, size_t count)
{
    const struct form *const *form = choice->forms;
    while (*form && (*form)->count != count)
        form++;
    return *form;
}

bool form_has(const struct form *form, const char *column)
{
    for (size_t i = 0; i < form->count; i++)
        if (strcmp(form->names[i], column) == 0)
            return true;
    return false;
}
