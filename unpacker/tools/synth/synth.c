#include "unpacker/tools/synth/synth.h"

#include "unpacker/detectors/sts/sts.h"
#include "unpacker/source/format.h"
#include "unpacker/tools/synth/archive_writer.h"
#include "unpacker/tools/synth/link_model.h"

#include <stdlib.h>

enum {
    /* Longer than zstd's window, so that other systems do not compress to nothing. */
    FILLER_MICROSLICES = 64,
    FILLER_LABEL = 1 << 16,
};

/* BMON, TOF, TRD, MUCH, TRD2D, RICH */
static const uint8_t OTHER_SYSTEMS[] = {0x90, 0x60, 0x40, 0x50, 0x48, 0x30};

struct source {
    struct link_model model; /* this and `words` for STS only */
    uint32_t *words;         /* the contents of one timeslice */
    size_t used_words;
    struct microslice_draft *microslices;
};

struct generator {
    const struct synth_request *request;
    struct synth_truth truth;
    struct source *sources; /* one for each component */
    struct component_draft *components;
    size_t component_count;
    size_t live_links, live_links_prepared;
    uint8_t *filler; /* the contents of other systems */
    struct archive_writer *writer;
};

static int prepare_link(struct generator *generator, size_t component, size_t position)
{
    const struct synth_request *request = generator->request;
    struct source *source = &generator->sources[component];
    link_model_init(&source->model, request->shape, request->plants, request->cabling, position,
                    request->seed);
    if (generator->live_links > 0 && source->model.live_asics > 0) {
        size_t digis = request->plants->collision_digis + generator->live_links_prepared++;
        source->model.collision_digis = (uint32_t)(digis / generator->live_links);
    }
    size_t capacity = 0;
    for (uint64_t i = 0; i <= request->shape->core_microslices; i++)
        capacity += link_model_capacity(&source->model, i);
    source->words = malloc(capacity * sizeof *source->words);
    generator->components[component] = (struct component_draft){
        .equipment = request->cabling->links[position].equipment,
        .system = SYSTEM_STS,
        .format = STS_FORMAT,
    };
    return source->words ? 0 : -1;
}

static int prepare_filler(struct generator *generator)
{
    size_t size = (size_t)generator->request->shape->other_bytes * FILLER_MICROSLICES;
    if (!(generator->filler = malloc(size + 1)))
        return -1;
    struct random random = random_branch((struct random){generator->request->seed}, FILLER_LABEL);
    /* Six random bits a byte: detector data do not compress much better. */
    for (size_t i = 0; i < size; i++)
        generator->filler[i] = (uint8_t)(random_bits(&random) & 0x3F);
    return 0;
}

/* The STS links are spread among the other systems. Returns -1 if memory runs out. */
static int prepare(struct generator *generator)
{
    const struct synth_shape *shape = generator->request->shape;
    size_t links = generator->request->cabling->link_count, count = links + shape->other_components;
    generator->sources = calloc(count, sizeof *generator->sources);
    generator->components = calloc(count, sizeof *generator->components);
    if (!generator->sources || !generator->components)
        return -1;
    generator->component_count = count;
    for (size_t i = 0; i < links; i++)
        generator->live_links +=
            plants_live_elinks(generator->request->plants, generator->request->cabling, i) != 0;
    for (size_t i = 0; i < count; i++) {
        size_t links_before = i * links / count;
        if ((i + 1) * links / count == links_before) {
            uint8_t system = OTHER_SYSTEMS[(i - links_before) % sizeof OTHER_SYSTEMS];
            generator->components[i] = (struct component_draft){
                .equipment = (uint16_t)((size_t)system << 8 | i), .system = system};
        } else if (prepare_link(generator, i, links_before) < 0) {
            return -1;
        }
        struct source *source = &generator->sources[i];
        source->microslices = calloc(shape->core_microslices + 1, sizeof *source->microslices);
        generator->components[i].microslices = source->microslices;
        if (!source->microslices)
            return -1;
    }
    return prepare_filler(generator);
}

static void release(struct generator *generator)
{
    for (size_t i = 0; i < generator->component_count; i++) {
        free(generator->sources[i].words);
        free(generator->sources[i].microslices);
    }
    free(generator->sources);
    free(generator->components);
    free(generator->filler);
    archive_writer_discard(generator->writer);
}

static void add_counts(struct synth_counts *sum, const struct synth_counts *more)
{
    sum->digis += more->digis;
    sum->pulser_digis += more->pulser_digis;
    sum->microslices += more->microslices;
    sum->bytes += more->bytes;
}

/* Makes microslice `position` of the current timeslice in every component. Returns their bytes,
 * and sets `counts` to what they give if they belong to the core. */
static uint64_t add_microslices(struct generator *generator, uint32_t position,
                                struct synth_counts *counts)
{
    *counts = (struct synth_counts){0};
    const struct synth_shape *shape = generator->request->shape;
    uint64_t number = generator->truth.timeslices * shape->core_microslices + position, bytes = 0;
    for (size_t i = 0; i < generator->component_count; i++) {
        struct source *source = &generator->sources[i];
        struct microslice_draft *microslice = &source->microslices[position];
        microslice->start = SYNTH_START + number * shape->microslice_epochs * EPOCH_NS;
        if (source->words) {
            source->used_words = position == 0 ? 0 : source->used_words;
            uint32_t *words = source->words + source->used_words;
            struct hit_counts hits = {0};
            size_t count = link_model_fill(&source->model, number, words, &hits);
            source->used_words += count;
            microslice->content = words;
            microslice->size = (uint32_t)(count * sizeof *words);
            add_counts(counts, &(struct synth_counts){.digis = hits.all - hits.pulser,
                                                      .pulser_digis = hits.pulser,
                                                      .microslices = 1,
                                                      .bytes = microslice->size});
            add_counts(&generator->truth.verbatim,
                       &(struct synth_counts){
                           .digis = hits.all, .microslices = 1, .bytes = microslice->size});
        } else {
            microslice->content =
                generator->filler + (number + i) % FILLER_MICROSLICES * shape->other_bytes;
            microslice->size = shape->other_bytes;
        }
        generator->components[i].microslice_count = position + 1;
        bytes += sizeof(struct microslice_descriptor) + microslice->size;
    }
    return bytes;
}

static int add_timeslice(struct generator *generator, struct error *error)
{
    const struct synth_request *request = generator->request;
    struct synth_truth *truth = &generator->truth;
    struct synth_counts last;
    uint64_t size = archive_writer_size(generator->writer) + add_microslices(generator, 0, &last);
    uint32_t core = 0, epochs = request->shape->microslice_epochs;
    do {
        add_counts(&truth->clean, &last);
        size += add_microslices(generator, ++core, &last);
    } while (core < request->shape->core_microslices && (!request->size || size < request->size));
    /* In a short last timeslice, the overlap is the microslice after the last of the core. */
    uint32_t microslices = core < request->shape->core_microslices ? core + 1 : core;
    if (generator->live_links > 0) {
        truth->clean.collisions +=
            plants_collisions_before(request->plants, request->shape, core * epochs);
        truth->verbatim.collisions +=
            plants_collisions_before(request->plants, request->shape, microslices * epochs);
    }
    const struct timeslice_draft timeslice = {
        .index = truth->timeslices++,
        .core_microslices = core,
        .components = generator->components,
        .component_count = generator->component_count,
    };
    return archive_writer_add(generator->writer, &timeslice, error);
}

static int write_archive(struct generator *generator, struct error *error)
{
    const struct synth_request *request = generator->request;
    struct archive_layout layout = request->compress ? ARCHIVE_LAYOUT_2024 : ARCHIVE_LAYOUT_2022;
    layout.compressed = request->compress;
    if (!(generator->writer = archive_writer_open(request->path, layout, error)))
        return -1;
    uint64_t goal = request->size ? request->size : request->timeslices;
    for (uint64_t done = 0; done < goal;) {
        if (request->stop && *request->stop)
            return error_set(error, ERROR_INTERRUPTED, "%s: interrupted", request->path);
        if (add_timeslice(generator, error) < 0)
            return -1;
        uint64_t size = archive_writer_size(generator->writer);
        done = request->size ? size : generator->truth.timeslices;
        if (request->on_progress)
            request->on_progress(request->context, (double)done / (double)goal, size);
    }
    struct archive_writer *writer = generator->writer;
    generator->writer = NULL;
    return archive_writer_commit(writer, request->sync, error);
}

int synth_write(const struct synth_request *request, struct synth_truth *truth, struct error *error)
{
    struct generator generator = {.request = request};
    int result =
        prepare(&generator) < 0 ? error_no_memory(error) : write_archive(&generator, error);
    *truth = generator.truth;
    release(&generator);
    return result;
}
