#include "unpacker/source/survey.h"

#include "unpacker/source/records.h"

struct totals {
    uint64_t first_index, last_index, first_start, last_start;
    uint64_t fewest_components, most_components, microslices, bytes;
    json_t *links; /* by equipment, system and format */
};

static void add_to(json_t *object, const char *key, uint64_t more)
{
    json_t *number = json_object_get(object, key);
    json_integer_set(number, json_integer_value(number) + (json_int_t)more);
}

static void add_component(struct totals *totals, const struct timeslice *slice,
                          const struct component *component)
{
    const struct microslice_descriptor *first = &component->first;
    uint64_t bytes = 0;
    for (size_t i = 0; i < component->microslice_count; i++)
        bytes += slice->descriptors[component->first_descriptor + i].size;
    totals->microslices += component->microslice_count;
    totals->bytes += bytes;

    char key[16];
    snprintf(key, sizeof key, "%x %x %x", first->equipment, first->system, first->format);
    if (!json_object_get(totals->links, key))
        json_object_set_new(totals->links, key,
                            json_pack("{si si si ss si si}", "eq_id", first->equipment, "sys_id",
                                      first->system, "sys_ver", first->format, "system",
                                      system_name(first->system), "microslices", 0, "bytes", 0));
    add_to(json_object_get(totals->links, key), "microslices", component->microslice_count);
    add_to(json_object_get(totals->links, key), "bytes", bytes);
}

static void add_timeslice(struct totals *totals, const struct timeslice *slice)
{
    if (slice->number == 0) {
        totals->first_index = slice->index;
        totals->first_start = slice->start;
    }
    totals->last_index = slice->index;
    totals->last_start = slice->start;
    if (slice->number == 0 || slice->component_count < totals->fewest_components)
        totals->fewest_components = slice->component_count;
    if (slice->component_count > totals->most_components)
        totals->most_components = slice->component_count;
    for (size_t i = 0; i < slice->component_count; i++)
        if (slice->components[i].microslice_count > 0)
            add_component(totals, slice, &slice->components[i]);
}

static void describe(json_t *survey, const struct archive *archive, const struct totals *totals)
{
    const struct archive_header *header = &archive->header;
    json_t *links = json_array(), *link = NULL;
    const char *key = NULL;
    json_object_foreach (totals->links, key, link)
        json_array_append(links, link);
    // clang-format off
    json_object_update_new(survey, json_pack("{ss si si si}",
        "kind", header->type == ARCHIVE_MICROSLICES ? "microslice archive" : "timeslice archive",
        "boost_version", header->library_version,
        "archive_version", (int)header->version,
        "record_version", (int)archive->classes.descriptor.version));
    json_object_update_new(survey, header_to_json(header));
    json_object_update_new(survey, json_pack("{sI sI sI sI sI so}",
        "timeslices", (json_int_t)archive->timeslices,
        "fewest_components", (json_int_t)totals->fewest_components,
        "most_components", (json_int_t)totals->most_components,
        "microslices", (json_int_t)totals->microslices,
        "bytes", (json_int_t)totals->bytes,
        "links", links));
    if (archive->timeslices > 0)
        json_object_update_new(survey, json_pack("{so so so so}",
            "first_index", json_from_unsigned(totals->first_index),
            "last_index", json_from_unsigned(totals->last_index),
            "first_start", json_from_unsigned(totals->first_start),
            "last_start", json_from_unsigned(totals->last_start)));
    // clang-format on
}

static int choose_all(const struct microslice_descriptor *first, const void *context)
{
    (void)first;
    (void)context;
    return 0;
}

int survey_archive(const char *path, json_t *survey, struct error *error)
{
    struct archive archive;
    int status = archive_open(&archive, path, NULL, error);
    if (status == 0) {
        struct timeslice slice = {0};
        struct totals totals = {.links = json_object()};
        while ((status =
                    archive_next(&archive, &(struct chooser){choose_all, NULL}, &slice, error)) > 0)
            add_timeslice(&totals, &slice);
        describe(survey, &archive, &totals);
        json_decref(totals.links);
        timeslice_free(&slice);
    }
    archive_close(&archive);
    return status;
}

static int choose_systems(const struct microslice_descriptor *first, const void *systems)
{
    return system_set_has(systems, first->system) ? 0 : NOT_CHOSEN;
}

int check_archive(const char *path, struct system_set systems, uint64_t *timeslices,
                  struct error *error)
{
    struct archive archive;
    struct timeslice slice = {0};
    int status = archive_open(&archive, path, NULL, error);
    while (status == 0 &&
           (status = archive_next(&archive, &(struct chooser){choose_systems, &systems}, &slice,
                                  error)) > 0)
        status = timeslice_locate(&slice, false, error) < 0 ? timeslice_blame(&slice, error) : 0;
    *timeslices = archive.timeslices;
    timeslice_free(&slice);
    archive_close(&archive);
    return status;
}
