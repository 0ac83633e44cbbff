#include "unpacker/source/timeslice.h"

#include "common/text.h"
#include "unpacker/source/stream.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A part that was just loaded should still be in the level 2 cache. */
enum {
    PART_BYTES = 256 << 10
};

void timeslice_clear(struct timeslice *slice)
{
    if (slice->is_in_file)
        close(slice->descriptor);
    slice->is_in_file = false;
    slice->index = slice->start = slice->raw_size = 0;
    slice->component_count = slice->descriptor_count = slice->part_count = 0;
}

void timeslice_free(struct timeslice *slice)
{
    timeslice_clear(slice);
    buffer_free(&slice->raw);
    buffer_free(&slice->component_storage);
    buffer_free(&slice->descriptor_storage);
    buffer_free(&slice->microslice_storage);
    buffer_free(&slice->part_storage);
    *slice = (struct timeslice){0};
}

struct component *timeslice_add_component(struct timeslice *slice, struct error *error)
{
    size_t size = (slice->component_count + 1) * sizeof *slice->components;
    if (buffer_reserve(&slice->component_storage, size, error) < 0)
        return NULL;
    slice->components = slice->component_storage.data;
    struct component *component = &slice->components[slice->component_count++];
    *component = (struct component){.link = NOT_CHOSEN};
    return component;
}

struct microslice_descriptor *timeslice_add_descriptors(struct timeslice *slice, uint64_t count,
                                                        struct error *error)
{
    if (count > MAX_MICROSLICES - slice->descriptor_count) {
        error_set(error, ERROR_TOO_LARGE, "more microslices than the limit of %s",
                  text_count(MAX_MICROSLICES).text);
        return NULL;
    }
    size_t size = (slice->descriptor_count + count) * sizeof *slice->descriptors;
    if (buffer_reserve(&slice->descriptor_storage, size, error) < 0)
        return NULL;
    slice->descriptors = slice->descriptor_storage.data;
    slice->descriptor_count += count;
    return slice->descriptors + slice->descriptor_count - count;
}

static int too_many_bytes(struct error *error)
{
    return error_set(error, ERROR_TOO_LARGE, "more data than the limit of %d GiB",
                     (int)(MAX_TIMESLICE_BYTES >> 30));
}

int timeslice_add_bytes(struct timeslice *slice, uint64_t size, struct error *error)
{
    if (size > MAX_TIMESLICE_BYTES - slice->raw_size)
        return too_many_bytes(error);
    slice->raw_size += size;
    return 0;
}

/* Sets `in_order` if each content follows the one before it. */
static int locate_contents(struct timeslice *slice, const struct component *component,
                           bool *in_order, struct error *error)
{
    const struct microslice_descriptor *descriptors =
        &slice->descriptors[component->first_descriptor];
    uint64_t room = component->block_size - component->microslice_count * sizeof *descriptors;
    uint64_t previous_end = 0;
    *in_order = true;
    for (size_t i = 0; i < component->microslice_count; i++) {
        uint64_t offset = descriptors[i].offset - descriptors[0].offset, size = descriptors[i].size;
        if (size == 0)
            offset = previous_end; /* an empty content is not used, wherever it is said to be */
        else if (descriptors[i].offset < descriptors[0].offset || size > room ||
                 offset > room - size)
            return error_set(error, ERROR_DAMAGED,
                             "microslice %zu of component %td lies outside its block", i,
                             component - slice->components);
        *in_order &= offset >= previous_end;
        previous_end = offset + size;
        slice->microslices[component->first_descriptor + i] = (struct microslice){
            .offset = component->offset + offset,
            .start = descriptors[i].start,
            .size = descriptors[i].size,
            .link = (uint32_t)component->link,
        };
    }
    return 0;
}

static int add_parts(struct timeslice *slice, const struct component *component, bool in_order,
                     struct error *error)
{
    size_t next = component->first_descriptor, end = next + component->microslice_count;
    while (next < end) {
        struct part part = {.first_microslice = next, .offset = slice->microslices[next].offset};
        for (; next < end && (part.size < PART_BYTES || !in_order); next++) {
            const struct microslice *microslice = &slice->microslices[next];
            uint64_t reach = microslice->offset + microslice->size - part.offset;
            part.size = reach > part.size ? reach : part.size;
        }
        part.microslice_count = next - part.first_microslice;
        part.position = component->position + (part.offset - component->offset);
        if (buffer_reserve(&slice->part_storage, (slice->part_count + 1) * sizeof part, error) < 0)
            return -1;
        slice->parts = slice->part_storage.data;
        slice->parts[slice->part_count++] = part;
    }
    return 0;
}

static int locate(struct timeslice *slice, struct error *error)
{
    size_t size = slice->descriptor_count * sizeof *slice->microslices;
    if (buffer_reserve(&slice->microslice_storage, size, error) < 0)
        return -1;
    slice->microslices = slice->microslice_storage.data;
    for (size_t i = 0; i < slice->component_count; i++) {
        const struct component *component = &slice->components[i];
        bool in_order = false;
        if (component->link != NOT_CHOSEN &&
            (locate_contents(slice, component, &in_order, error) < 0 ||
             add_parts(slice, component, in_order, error) < 0))
            return -1;
    }
    /* Contents may overlap, and then hold more than their blocks. */
    uint64_t content_bytes = 0;
    for (size_t i = 0; i < slice->descriptor_count; i++)
        content_bytes += slice->microslices[i].size;
    if (content_bytes > MAX_TIMESLICE_BYTES)
        return too_many_bytes(error);
    return buffer_reserve(&slice->raw, slice->raw_size, error);
}

static int name_timeslice(const struct timeslice *slice, struct error *error)
{
    return error_prefix(error, "%s: %sin timeslice %s", slice->path,
                        error->kind == ERROR_DAMAGED ? "damaged " : "",
                        text_count(slice->number).text);
}

int timeslice_locate(struct timeslice *slice, struct error *error)
{
    return locate(slice, error) < 0 ? name_timeslice(slice, error) : 0;
}

int timeslice_copy(const struct timeslice *slice, const struct part *part, void *target,
                   struct error *error)
{
    if (!slice->is_in_file)
        memcpy(target, (const char *)slice->raw.data + part->offset, part->size);
    else if (file_read_at(slice->descriptor, target, part->size, part->position, error) < 0)
        return name_timeslice(slice, error);
    return 0;
}

int timeslice_load(const struct timeslice *slice, const struct part *part, struct error *error)
{
    return slice->is_in_file
               ? timeslice_copy(slice, part, (char *)slice->raw.data + part->offset, error)
               : 0;
}

void timeslice_prefetch(const struct timeslice *slice)
{
    for (size_t i = 0; slice->is_in_file && i < slice->part_count; i++)
        if (slice->parts[i].size > 0) /* a size of 0 would mean the rest of the file */
            posix_fadvise(slice->descriptor, (off_t)slice->parts[i].position,
                          (off_t)slice->parts[i].size, POSIX_FADV_WILLNEED);
}
