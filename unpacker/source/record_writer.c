#include "unpacker/source/record_writer.h"

#include <string.h>

static void put_u32(struct packer *out, uint32_t number)
{
    pack_bytes(out, &number, sizeof number);
}

void put_u64(struct packer *out, uint64_t number)
{
    pack_bytes(out, &number, sizeof number);
}

void put_text(struct packer *out, const char *text)
{
    put_u64(out, strlen(text));
    pack_bytes(out, text, strlen(text));
}

void put_class_info(struct packer *out, struct class_info *info)
{
    const uint8_t no_tracking = 0;
    if (info->seen)
        return;
    pack_bytes(out, &no_tracking, sizeof no_tracking);
    put_u32(out, info->version);
    info->seen = true;
}

void put_list_start(struct packer *out, struct class_info *list, uint64_t count,
                    uint32_t item_version)
{
    put_class_info(out, list);
    put_u64(out, count);
    put_u32(out, item_version);
}

void put_boost_header(struct packer *out, uint16_t library)
{
    pack_bytes(out, BOOST_SIGNATURE, sizeof BOOST_SIGNATURE - 1);
    pack_bytes(out, &library, sizeof library);
    pack_bytes(out, BOOST_TYPE_SIZES, sizeof BOOST_TYPE_SIZES - 1);
}

void put_header(struct packer *out, const struct archive_header *header)
{
    put_boost_header(out, header->library_version);
    put_class_info(out, &(struct class_info){.version = header->version});
    if (header->version >= 1)
        put_u32(out, header->type);
    if (header->version >= 2)
        put_u32(out, header->compression);
    put_u64(out, (uint64_t)header->created);
    put_text(out, header->host);
    put_text(out, header->user);
}

void put_record_start(struct packer *out, struct record_classes *classes,
                      const struct timeslice *slice)
{
    put_class_info(out, &classes->record);
    put_class_info(out, &classes->descriptor);
    if (classes->descriptor.version >= 1)
        put_u64(out, slice->index);
    if (classes->descriptor.version >= 2) {
        put_u64(out, slice->core_start);
        put_u64(out, slice->core_duration);
        put_u32(out, slice->flags);
    }
    put_u64(out, slice->writer_position);
    put_u32(out, slice->core_microslices);
    put_u32(out, (uint32_t)slice->component_count);
    put_list_start(out, &classes->blocks, slice->component_count, 0);
}

void put_components_start(struct packer *out, struct record_classes *classes, size_t count)
{
    put_list_start(out, &classes->component_list, count, classes->component.version);
}

void put_component(struct packer *out, struct record_classes *classes,
                   const struct component *component)
{
    put_class_info(out, &classes->component);
    put_u64(out, component->writer_timeslice);
    put_u64(out, component->writer_offset);
    put_u64(out, component->block_size);
    put_u64(out, component->microslice_count);
    if (classes->component.version >= 1)
        put_u32(out, component->flags);
}
