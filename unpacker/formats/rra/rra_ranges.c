#include "unpacker/formats/rra/rra_ranges.h"

#include <string.h>
#include <sys/param.h>

void rra_digis_start(struct rra_digis *digis, size_t element_size, uint64_t count, bool holds)
{
    *digis = (struct rra_digis){.elements = digis->elements,
                                .element_size = element_size,
                                .is_held = holds || count == 0,
                                .is_from_events = count == 0};
}

int rra_digis_add(struct rra_digis *digis, const void *elements, size_t count, struct error *error)
{
    const size_t size = digis->element_size;
    if (!digis->is_held || count == 0)
        return 0;
    if (buffer_reserve(&digis->elements, (digis->count + count) * size, error) < 0)
        return -1;
    memcpy((char *)digis->elements.data + digis->count * size, elements, count * size);
    digis->count += count;
    return 0;
}

/* An event has all digis of a time or none. So it starts at the first that equals its own first. */
int rra_digis_find(struct rra_digis *digis, const void *copies, size_t count, struct error *error)
{
    const size_t size = digis->element_size;
    const char *elements = digis->elements.data;
    size_t first = digis->latest_first;
    while (first < digis->count && memcmp(elements + first * size, copies, size) != 0)
        first++;
    const size_t known = MIN(count, digis->count - first);
    if ((known < count && !digis->is_from_events) ||
        (known > 0 && memcmp(elements + first * size, copies, known * size) != 0))
        return error_set(error, ERROR_DAMAGED,
                         "before that byte, an event has other digis than its timeslice");
    digis->latest_first = first;
    return rra_digis_add(digis, (const char *)copies + known * size, count - known, error);
}
