#include "common/clock.h"
#include "common/interruption.h"

#include "common/unpack_options.h"
#include "unpacker/cli/commands.h"
#include "unpacker/cli/freeze.h"
#include "unpacker/cli/onlooker.h"
#include "unpacker/cli/summary.h"
#include "unpacker/report/recorder.h"
#include "unpacker/source/file_kind.h"

static const struct option_spec file_options[] = {
    {"output", "FILE", "the digi file, OUT.h5 or OUT.csv; without it, only count", 'o'},
    {"summary", "FILE", "write counters and times as JSON, also after a failure; - prints them", 0},
    {"progress", "FILE", "keep the counters so far in this JSON file while running", 0},
    {"histograms", "FILE", "also write the histograms that 'cbmunpack report' plots", 0},
    {"check", NULL, "only check the options; read no archive", 0},
    {"freeze", "FOLDER", "with --check: copy the parameter files there, and print the settings", 0},
    {0},
};

/* A slip such as "--summary *.tsa" must not cost raw data. */
static int protect_data(const struct arguments *arguments, struct error *error)
{
    static const char *const names[] = {"output", "summary", "progress", "histograms", NULL};
    const char *output = arguments_value(arguments, "output");
    if (output && file_signature_at(output)->kind == FILE_ARCHIVE)
        return error_set(error, ERROR_USAGE, "%s: the output would replace an archive", output);
    for (const char *const *name = names + 1; *name; name++) {
        const char *path = arguments_value(arguments, *name);
        if (!path)
            continue;
        for (const char *const *other = names; other < name; other++)
            if (arguments_has(arguments, *other) &&
                strcmp(arguments_value(arguments, *other), path) == 0)
                return error_set(error, ERROR_USAGE, "%s: %s and %s need a name each", path, *other,
                                 *name);
        const struct file_signature *replaced = file_signature_at(path);
        if (replaced->kind != FILE_OTHER)
            return error_set(error, ERROR_USAGE, "%s: the %s would replace %s", path, *name,
                             replaced->description);
    }
    return 0;
}

static int unpack(struct request *request, const struct arguments *arguments,
                  struct outcome *outcome, struct error *error)
{
    struct digi_writer *writer = NULL;
    if (request->output.path && !(writer = digi_writer_open(&request->output, error)))
        return -1;
    struct sink *sink = writer ? &writer->sink : NULL;
    const char *histograms = arguments_value(arguments, "histograms");
    struct recorder *recorder = NULL;
    if (histograms && !(recorder = recorder_open(histograms, &request->settings, &sink, error))) {
        digi_writer_close(writer);
        return -1;
    }
    struct onlooker onlooker;
    struct unpack_settings settings = request->settings;
    onlooker_start(&onlooker, arguments_value(arguments, "progress"), &settings);
    settings.stop = interruption_watch();
    int status = unpack_run(&settings, sink, &outcome->report, error);
    if (status == 0 && recorder)
        status = recorder_commit(recorder, &outcome->report, request->output.sync, error);
    if (status == 0 && writer) {
        double last = clock_seconds();
        status = digi_writer_commit(writer, &outcome->report, &outcome->output_bytes, error);
        outcome->report.seconds[STAGE_WRITE] += clock_lap(&last);
    }
    progress_clear(&onlooker.bar);
    recorder_close(recorder);
    digi_writer_close(writer);
    return status;
}

static int run(const struct arguments *arguments, struct error *error)
{
    double start = clock_seconds();
    bool only_check = arguments_has(arguments, "check");
    const char *summary = only_check ? NULL : arguments_value(arguments, "summary");
    struct outcome outcome = {.output = arguments_value(arguments, "output")};
    interruption_watch();
    if (arguments_has(arguments, "freeze") && !only_check)
        return error_set(error, ERROR_USAGE, "--freeze needs --check");
    if (protect_data(arguments, error) < 0 || (summary && summary_check(summary, error) < 0))
        return -1;

    struct request request = {0};
    int status = request_parse(&request, arguments, error);
    if (status == 0 && !only_check)
        status = unpack(&request, arguments, &outcome, error);
    if (status == 0 && arguments_has(arguments, "freeze"))
        status = freeze_settings(&request, arguments, error);
    outcome.seconds = clock_seconds() - start;
    outcome.failure = status < 0 ? error : NULL;
    if (status == 0 && !only_check)
        summary_tell(&outcome);
    struct error summary_error;
    if (summary && summary_save(summary, &outcome, request.output.sync, &summary_error) < 0) {
        int code = program_report(&summary_error);
        status = status < 0 ? status : code;
    }
    unpack_report_free(&outcome.report);
    request_free(&request);
    return status;
}

const struct command unpack_command = {
    .name = "unpack",
    .usage = "INPUT... --readout CABLING [-o OUT.h5|OUT.csv] [OPTIONS]",
    .summary = "Turn archives into time-sorted digis",
    .details = "The inputs are read in turn. In a name, %n stands for the file numbers 0000, 0001\n"
               "and so on; - is standard input. The output gets its name only when it is whole.\n",
    .examples = "  cbmunpack unpack 2391_node8_0_0000.tsa --readout mcbm2022 -o digis.h5\n"
                "  cbmunpack unpack '2391_node8_0_%n.tsa' --readout mcbm2022 --summary -\n"
                "  cbmunpack unpack big.tsa --readout mcbm2021 --limit 1 -o first.csv\n",
    .options = {file_options, unpack_setting_options, unpack_execution_options},
    .run = run,
};
