#include "unpacker/stages/events/trigger.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum value {
    WINDOW,
    THRESHOLD,
    DEAD_TIME,
    LOW,
    HIGH,
    VALUES
};

/* No two times of a timeslice lie this far apart, so longer spans all act alike. */
static const double LONGEST_SPAN = 0x1p32;

static int refuse(const char *text, const char *fault, struct error *error)
{
    error_set(error, ERROR_USAGE, "--trigger %s: %s", text, fault);
    return error_remedy(error, "give window,threshold,dead time,event start,event end with times "
                               "in ns, such as 10,100,50,-20,30");
}

int trigger_parse(struct trigger *trigger, const char *text, struct error *error)
{
    double values[VALUES];
    const char *next = text;
    for (int i = 0; i < VALUES; i++, next++) {
        char *end = NULL;
        values[i] = strtod(next, &end);
        const char *after = end + strspn(end, " ");
        if (end == next || !isfinite(values[i]) || *after != (i == HIGH ? '\0' : ','))
            return refuse(text, "not five numbers with commas between them", error);
        next = after;
    }
    if (values[WINDOW] < 0 || values[DEAD_TIME] < 0)
        return refuse(text, "the window and the dead time cannot be negative", error);
    if (values[THRESHOLD] < 1 || values[THRESHOLD] > UINT32_MAX ||
        values[THRESHOLD] != floor(values[THRESHOLD]))
        return refuse(text, "the threshold must be a whole number from 1 to 4294967295", error);
    if (values[LOW] > values[HIGH])
        return refuse(text, "the event would end before it starts", error);
    for (int i = 0; i < VALUES; i++)
        values[i] = fmax(-LONGEST_SPAN, fmin(values[i], LONGEST_SPAN));
    *trigger = (struct trigger){
        .threshold = (uint32_t)values[THRESHOLD],
        .window = (int64_t)values[WINDOW],
        .dead_time = (int64_t)values[DEAD_TIME],
        .doubled_low = (int64_t)ceil(2 * values[LOW]),
        .doubled_high = (int64_t)floor(2 * values[HIGH]),
    };
    if (trigger->doubled_low > trigger->doubled_high)
        return refuse(text, "no whole or half ns lies between the event's start and end", error);
    return 0;
}

struct trigger_text trigger_format(const struct trigger *trigger)
{
    struct trigger_text result;
    snprintf(result.text, sizeof result.text, "%" PRId64 ",%" PRIu32 ",%" PRId64 ",%.12g,%.12g",
             trigger->window, trigger->threshold, trigger->dead_time,
             (double)trigger->doubled_low / 2, (double)trigger->doubled_high / 2);
    return result;
}
