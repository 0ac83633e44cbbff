#include "unpacker/source/message.h"

#include "unpacker/source/records.h"

#include <string.h>

/* Bytes of the timeslice's contents, or of the message's own fields. */
struct span {
    bool is_content;
    struct part part;
};

static int read_only_record(struct archive *archive, const struct chooser *chooser,
                            struct timeslice *slice, struct error *error)
{
    if (read_boost_header(&archive->stream, &archive->header.library_version, error) < 0)
        return error->kind == ERROR_FOREIGN
                   ? error_set(error, ERROR_FOREIGN, "it does not start with Boost's signature")
                   : -1;
    int found = read_timeslice_record(archive, chooser, slice, error);
    if (found <= 0)
        return found < 0 ? -1 : error_set(error, ERROR_TRUNCATED, "cut off");
    int more = stream_has_more(&archive->stream, error);
    return more <= 0 ? more : error_set(error, ERROR_DAMAGED, "bytes follow the timeslice");
}

int message_read(struct pieces *pieces, const struct chooser *chooser, struct timeslice *slice,
                 struct error *error)
{
    struct archive archive = {0};
    stream_open_pieces(&archive.stream, pieces);
    timeslice_clear(slice);
    int status = read_only_record(&archive, chooser, slice, error);
    archive_close(&archive);
    return status;
}

/* The first failure is kept, so that the fields need no check each. */
static bool reserve(struct message *message, struct buffer *buffer, size_t size)
{
    message->failed = message->failed || buffer_reserve(buffer, size, message->error) < 0;
    return !message->failed;
}

static void put_span(struct message *message, struct span span)
{
    if (!reserve(message, &message->spans, (message->span_count + 1) * sizeof span))
        return;
    struct span *end = (struct span *)message->spans.data + message->span_count;
    if (message->span_count > 0 && !span.is_content && !end[-1].is_content) {
        end[-1].part.size += span.part.size;
    } else {
        *end = span;
        message->span_count++;
    }
    message->size += span.part.size;
}

static void put_bytes(struct message *message, const void *data, size_t size)
{
    if (!reserve(message, &message->fields, message->fields_size + size))
        return;
    memcpy((char *)message->fields.data + message->fields_size, data, size);
    put_span(message, (struct span){.part = {.offset = message->fields_size, .size = size}});
    message->fields_size += size;
}

/* The low bytes come first, as format.h asserts. */
static void put_number(struct message *message, uint64_t value, size_t size)
{
    put_bytes(message, &value, size);
}

static void put_class(struct message *message, uint32_t version)
{
    put_number(message, (uint64_t)version << 8, 5);
}

static uint64_t sent_size(const struct component *component)
{
    return component->link == NOT_CHOSEN ? 0 : component->block_size;
}

static void put_block(struct message *message, const struct component *component)
{
    put_number(message, sent_size(component), 8);
    if (component->link == NOT_CHOSEN)
        return;
    size_t head = component->microslice_count * sizeof(struct microslice_descriptor);
    put_bytes(message, &message->slice->descriptors[component->first_descriptor], head);
    const struct part contents = {.offset = component->offset,
                                  .position = component->position,
                                  .size = component->block_size - head};
    if (contents.size > 0)
        put_span(message, (struct span){true, contents});
}

static void put_descriptor(struct message *message, const struct archive *archive)
{
    const struct timeslice *slice = message->slice;
    bool is_cut_by_us = archive->header.type == ARCHIVE_MICROSLICES;
    uint32_t version = is_cut_by_us ? 1 : archive->descriptor.version;
    put_class(message, 0);
    put_class(message, version);
    if (version >= 1)
        put_number(message, slice->index, 8);
    if (version >= 2) {
        put_number(message, slice->core_start, 8);
        put_number(message, slice->core_duration, 8);
        put_number(message, slice->flags, 4);
    }
    put_number(message, slice->writer_position, 8);
    put_number(message, is_cut_by_us ? slice->descriptor_count : slice->core_microslices, 4);
}

static void put_list_head(struct message *message, size_t count, uint32_t item_version)
{
    put_class(message, 0);
    put_number(message, count, 8);
    put_number(message, item_version, 4);
}

static void put_component(struct message *message, const struct component *component,
                          uint32_t version)
{
    put_number(message, component->writer_timeslice, 8);
    put_number(message, component->writer_offset, 8);
    put_number(message, sent_size(component), 8);
    put_number(message, component->link == NOT_CHOSEN ? 0 : component->microslice_count, 8);
    if (version >= 1)
        put_number(message, component->flags, 4);
}

int message_lay_out(struct message *message, const struct archive *archive,
                    const struct timeslice *slice, bool keeps_places, struct error *error)
{
    *message = (struct message){
        .slice = slice, .fields = message->fields, .spans = message->spans, .error = error};
    const struct component *first = slice->components;
    size_t count = 0;
    for (size_t i = 0; i < slice->component_count; i++)
        count += keeps_places || first[i].link != NOT_CHOSEN;

    put_bytes(message, BOOST_SIGNATURE, sizeof BOOST_SIGNATURE - 1);
    put_number(message, archive->header.library_version, 2);
    put_bytes(message, BOOST_TYPE_SIZES, sizeof BOOST_TYPE_SIZES - 1);
    put_descriptor(message, archive);
    put_number(message, count, 4);
    put_list_head(message, count, 0);
    for (size_t i = 0; i < slice->component_count; i++)
        if (keeps_places || first[i].link != NOT_CHOSEN)
            put_block(message, &first[i]);
    put_list_head(message, count, archive->component.version);
    if (count > 0)
        put_class(message, archive->component.version);
    for (size_t i = 0; i < slice->component_count; i++)
        if (keeps_places || first[i].link != NOT_CHOSEN)
            put_component(message, &first[i], archive->component.version);
    return message->failed ? -1 : 0;
}

int message_take(struct message *message, void *target, size_t size, struct error *error)
{
    for (char *at = target, *end = at + size; at < end;) {
        struct span *span = (struct span *)message->spans.data + message->spans_taken;
        struct part now = span->part;
        if (now.size > (size_t)(end - at))
            now.size = (size_t)(end - at);
        if (!span->is_content)
            memcpy(at, (const char *)message->fields.data + now.offset, now.size);
        else if (timeslice_copy(message->slice, &now, at, error) < 0)
            return -1;
        at += now.size;
        span->part.offset += now.size;
        span->part.position += now.size;
        span->part.size -= now.size;
        message->spans_taken += span->part.size == 0;
    }
    return 0;
}

void message_free(struct message *message)
{
    buffer_free(&message->fields);
    buffer_free(&message->spans);
}
