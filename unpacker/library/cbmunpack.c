/* The public functions that take an unpacker. */
#include "unpacker/library/cbmunpack.h"

#include "common/version.h"
#include "unpacker/formats/reader.h"
#include "unpacker/library/view.h"
#include "unpacker/pipeline/options.h"
#include "unpacker/pipeline/settings.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct option_spec *const option_tables[] = {unpack_setting_options,
                                                          unpack_execution_options, NULL};

struct cbmunpack {
    struct path_list words; /* the options, as a command line has them */
    struct warning_sink warnings;
    json_t *counters; /* of the last run */
    double lost_percent;
    bool has_failed;
    struct error error;
};

const char *cbmunpack_version(void)
{
    return CBM_VERSION;
}

static void keep_counters(struct cbmunpack *unpacker, const struct unpack_report *report)
{
    json_decref(unpacker->counters);
    unpacker->counters = json_object();
    unpack_report_to_json(report, unpacker->counters);
    unpacker->lost_percent = lost_percent(&report->detectors);
}

struct cbmunpack *cbmunpack_new(void)
{
    struct cbmunpack *unpacker = calloc(1, sizeof *unpacker);
    if (unpacker)
        keep_counters(unpacker, &(struct unpack_report){0});
    return unpacker;
}

void cbmunpack_free(struct cbmunpack *unpacker)
{
    if (!unpacker)
        return;
    path_list_free(&unpacker->words);
    json_decref(unpacker->counters);
    free(unpacker);
}

static int conclude(struct cbmunpack *unpacker, int status)
{
    unpacker->has_failed = status < 0;
    return status < 0 ? error_exit_code(unpacker->error.kind) : 0;
}

const char *cbmunpack_error(const struct cbmunpack *unpacker)
{
    return unpacker->has_failed ? unpacker->error.message : "";
}

const char *cbmunpack_remedy(const struct cbmunpack *unpacker)
{
    return unpacker->has_failed ? unpacker->error.remedy : "";
}

const char *cbmunpack_cause(const struct cbmunpack *unpacker)
{
    return unpacker->has_failed ? error_kind_name(unpacker->error.kind) : "";
}

static void remove_option(struct path_list *words, const char *name)
{
    size_t kept = 0, length = strlen(name);
    for (size_t i = 0; i < words->count; i++) {
        char *word = words->paths[i];
        if (strncmp(word + 2, name, length) == 0 && strchr("=", word[2 + length]))
            free(word);
        else
            words->paths[kept++] = word;
    }
    words->count = kept;
}

static int add_option(struct path_list *words, const char *name, const char *value, bool replaces,
                      struct error *error)
{
    if (!*name || strchr(name, '='))
        return error_set(error, ERROR_USAGE, "unknown option --%s", name);
    if (strcmp(name, "compress") == 0 || strcmp(name, "no-sync") == 0)
        return error_set(error, ERROR_USAGE, "--%s is about an output, and there is none", name);
    char *word = NULL;
    if (asprintf(&word, "--%s%s%s", name, value ? "=" : "", value ? value : "") < 0)
        return error_no_memory(error);
    struct arguments parsed;
    int status = arguments_parse(&parsed, option_tables, 1, &word, error);
    if (status == 0 && replaces)
        remove_option(words, name);
    if (status == 0)
        status = path_list_add(words, word, error);
    arguments_free(&parsed);
    free(word);
    return status;
}

int cbmunpack_set(struct cbmunpack *unpacker, const char *name, const char *value)
{
    return conclude(unpacker, add_option(&unpacker->words, name, value, true, &unpacker->error));
}

int cbmunpack_add(struct cbmunpack *unpacker, const char *name, const char *value)
{
    return conclude(unpacker, add_option(&unpacker->words, name, value, false, &unpacker->error));
}

void cbmunpack_on_warning(struct cbmunpack *unpacker,
                          void (*handler)(void *context, const char *message), void *context)
{
    unpacker->warnings = (struct warning_sink){handler, context};
}

/* Starts as {0}, but for `viewer`. */
struct run {
    struct sink sink;
    struct viewer viewer;
    struct arguments options;
    struct loaded_settings loaded;
};

static int show_batch(struct sink *sink, const struct batch *batch, struct error *error)
{
    const struct run *run = (const struct run *)sink;
    return viewer_show(&run->viewer, batch, &run->loaded.settings.content, error);
}

static int prepare(struct run *run, const struct cbmunpack *unpacker, const char *const *paths,
                   size_t path_count, struct error *error)
{
    if (path_count == 0)
        return error_set(error, ERROR_USAGE, "name at least one archive to unpack");
    for (size_t i = 0; i < path_count; i++)
        if (settings_add_input(&run->loaded.inputs, paths[i], unpacker->warnings, error) < 0)
            return -1;
    if (arguments_parse(&run->options, option_tables, (int)unpacker->words.count,
                        unpacker->words.paths, error) < 0)
        return -1;
    run->sink.write = show_batch;
    run->loaded.settings.source.on_warning = unpacker->warnings.tell;
    run->loaded.settings.source.context = unpacker->warnings.context;

    /* Parameter files have decimal points, whatever locale the calling program has chosen. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return error_no_memory(error);
    locale_t before = uselocale(plain);
    int status = settings_load(&run->loaded, &run->options, unpacker->warnings, error);
    uselocale(before);
    freelocale(plain);
    return status;
}

int cbmunpack_unpack(struct cbmunpack *unpacker, const char *const *paths, size_t path_count,
                     cbmunpack_handler *handler, void *context)
{
    struct run run = {.viewer = {handler, context}};
    struct unpack_report report = {0};
    int status = prepare(&run, unpacker, paths, path_count, &unpacker->error);
    if (status == 0)
        status =
            unpack_run(&run.loaded.settings, handler ? &run.sink : NULL, &report, &unpacker->error);
    keep_counters(unpacker, &report);
    unpack_report_free(&report);
    settings_free(&run.loaded);
    arguments_free(&run.options);
    return conclude(unpacker, status);
}

int cbmunpack_read(struct cbmunpack *unpacker, const char *path, cbmunpack_handler *handler,
                   void *context)
{
    const struct viewer viewer = {handler, context};
    struct error *error = &unpacker->error;
    struct digi_reader *reader = digi_reader_open(path, error);
    struct batch batch = {0};
    int status = reader ? 0 : -1;
    while (status == 0 && (status = digi_reader_next(reader, &batch, error)) > 0)
        status = viewer_show(&viewer, &batch, &reader->content, error);
    batch_free(&batch);
    digi_reader_close(reader);
    return conclude(unpacker, status);
}

double cbmunpack_lost_percent(const struct cbmunpack *unpacker)
{
    return unpacker->lost_percent;
}

int64_t cbmunpack_counter(const struct cbmunpack *unpacker, const char *name)
{
    const json_t *count = json_object_get(unpacker->counters, name);
    return count ? json_integer_value(count) : -1;
}
