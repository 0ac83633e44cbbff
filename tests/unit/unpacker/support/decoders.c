#include "tests/unit/unpacker/support/decoders.h"

#include "unpacker/pipeline/options.h"
#include "unpacker/pipeline/producers.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

int detector_open(struct open_detector *detector, const char *name, const char *const *words,
                  struct error *error)
{
    static const struct option_spec *const tables[] = {unpack_setting_options, NULL};
    static const struct path_list no_inputs;
    const struct producer *producer = producer_named(name);
    *detector = (struct open_detector){
        .instance = {.producer = producer, .state = calloc(1, producer->state_size)},
        .content = {.description = json_object()}};
    int count = 0;
    while (words[count])
        count++;
    if (arguments_parse(&detector->options, tables, count, (char *const *)words, error) < 0)
        return -1;
    detector->loader.options = &detector->options;
    detector->loader.inputs = &no_inputs;
    detector->loader.content = &detector->content;
    detector->loader.rules = RULES_CBMRECO;
    detector->loader.verbatim = arguments_has(&detector->options, "verbatim");
    return detector->instance.state ? producer->open(&detector->instance, &detector->loader, error)
                                    : error_no_memory(error);
}

void detector_close(struct open_detector *detector)
{
    if (detector->instance.state && detector->instance.producer->close)
        detector->instance.producer->close(detector->instance.state);
    free(detector->instance.state);
    loader_free(&detector->loader);
    content_free(&detector->content);
    arguments_free(&detector->options);
}

struct outcome {
    enum decode_result result;
    struct counters counters;
    char *digis;
    size_t count;
};

static size_t most_digis(const struct open_detector *detector, const struct decoding *microslice)
{
    return microslice->size / detector->instance.producer->detector->least_digi_bytes;
}

static struct outcome run(const struct open_detector *detector, decoder *decode,
                          struct decoding decoding)
{
    size_t room =
        most_digis(detector, &decoding) * detector->instance.producer->detector->digi_size;
    struct outcome outcome = {.digis = malloc(room + BUFFER_SLACK)};
    struct buffer scratch = {0};
    struct error error;
    decoding.digis = outcome.digis;
    decoding.counts = outcome.counters.of;
    decoding.scratch = &scratch;
    decoding.error = &error;
    outcome.result = outcome.digis ? decode(detector->instance.state, &decoding) : DECODE_FAILED;
    outcome.count = outcome.result == DECODE_DONE ? decoding.digi_count : 0;
    buffer_free(&scratch);
    return outcome;
}

static const char *check_values(const struct open_detector *detector, const struct outcome *outcome)
{
    const struct detector *layout = detector->instance.producer->detector;
    const struct content_table *table = &detector->content.tables[0];
    for (size_t column = 0; column < table_column_count(&table->spec); column++) {
        const struct column_spec *spec = &table->spec.columns[column];
        uint64_t limit = spec->role == ROLE_ADDRESS ? table->address_count : spec->limit;
        for (size_t i = 0; limit > 0 && i < outcome->count; i++) {
            uint64_t value = 0;
            memcpy(&value, outcome->digis + i * layout->digi_size + layout->digi_offsets[column],
                   type_size(spec->type));
            if (value >= limit)
                return "a value lies beyond the limit of its column";
        }
    }
    return NULL;
}

static const char *compare(const struct open_detector *detector, const struct outcome *expected,
                           const struct outcome *found)
{
    const struct detector *layout = detector->instance.producer->detector;
    const struct table_spec *spec = &detector->content.tables[0].spec;
    if (found->result != expected->result || found->count != expected->count)
        return "a tuned decoder has another result or number of digis than the reference";
    if (memcmp(&found->counters, &expected->counters, sizeof found->counters) != 0)
        return "a tuned decoder has other counts than the reference";
    for (size_t column = 0; column < table_column_count(spec); column++)
        for (size_t i = 0; i < expected->count; i++) {
            size_t at = i * layout->digi_size + layout->digi_offsets[column];
            if (memcmp(found->digis + at, expected->digis + at,
                       type_size(spec->columns[column].type)) != 0)
                return "a tuned decoder has another digi than the reference";
        }
    return NULL;
}

static const char *try_tuned(const struct open_detector *detector, struct decoding microslice,
                             const struct outcome *expected, struct decoder_trial *trial)
{
    const char *fault = NULL;
    for (enum simd_level level = SIMD_AVX512; !fault && level <= SIMD_NONE; level++) {
        decoder *tuned = detector->instance.producer->detector->tuned[level];
        if (!tuned || !simd_is_available(level))
            continue;
        struct outcome found = run(detector, tuned, microslice);
        trial->tuned++;
        if (found.result == DECODE_DECLINED)
            trial->declined++;
        else
            fault = compare(detector, expected, &found);
        free(found.digis);
    }
    return fault;
}

const char *try_decoders(const struct open_detector *detector, struct decoding microslice,
                         struct decoder_trial *trial)
{
    /* At an odd address, and followed by more of the same words, which must not count. */
    uint8_t *memory = calloc(1, 1 + microslice.size + BUFFER_SLACK);
    if (!memory)
        return "memory is short";
    for (size_t i = 0; microslice.size > 0 && i < microslice.size + BUFFER_SLACK; i++)
        memory[1 + i] = microslice.content[i % microslice.size];
    microslice.content = memory + 1;
    struct outcome expected =
        run(detector, detector->instance.producer->detector->decode, microslice);
    trial->digis += expected.count;
    const char *fault = expected.result != DECODE_DONE && expected.result != DECODE_DROPPED
                            ? "the reference neither decodes nor drops the microslice"
                        : expected.count > most_digis(detector, &microslice)
                            ? "there are more digis than least_digi_bytes allows"
                            : check_values(detector, &expected);
    if (!fault)
        fault = try_tuned(detector, microslice, &expected, trial);
    free(expected.digis);
    free(memory);
    return fault;
}
