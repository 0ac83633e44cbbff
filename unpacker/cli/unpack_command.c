#include "common/clock.h"
#include "common/interruption.h"
#include "common/progress.h"
#include "common/unpack_options.h"
#include "unpacker/cli/commands.h"
#include "unpacker/cli/request.h"
#include "unpacker/cli/summary.h"
#include "unpacker/source/file_kind.h"

static const struct option_spec file_options[] = {
    {"output", "FILE", "the digi file, OUT.h5 or OUT.csv; without it, only count", 'o'},
    {"summary", "FILE", "write counters and times as JSON, also after a failure; - prints them", 0},
    {"check", NULL, "only check the options; read and write nothing", 0},
    {0},
};

static void show_progress(void *progress, double fraction, uint64_t sts_bytes)
{
    progress_update(progress, fraction, sts_bytes);
}

static void show_warning(void *progress, const char *message)
{
    progress_clear(progress);
    program_say("warning: %s; its whole timeslices are kept", message);
}

/* A slip such as "--summary *.tsa" must not cost raw data. */
static int protect_data(const char *output, const char *summary, struct error *error)
{
    if (output && file_signature_at(output)->kind == FILE_ARCHIVE)
        return error_set(error, ERROR_USAGE, "%s: the output would replace an archive", output);
    if (output && summary && strcmp(output, summary) == 0)
        return error_set(error, ERROR_USAGE, "%s: output and summary need a name each", output);
    const struct file_signature *replaced = summary ? file_signature_at(summary) : NULL;
    if (replaced && replaced->kind != FILE_OTHER)
        return error_set(error, ERROR_USAGE, "%s: the summary would replace %s", summary,
                         replaced->description);
    return 0;
}

static int unpack(struct request *request, struct outcome *outcome, struct error *error)
{
    struct digi_writer *writer = NULL;
    if (request->output.path && !(writer = digi_writer_open(&request->output, error)))
        return -1;
    struct progress progress;
    struct unpack_settings settings = request->settings;
    progress_start(&progress);
    settings.stop = interruption_watch();
    settings.on_progress = show_progress;
    settings.on_warning = show_warning;
    settings.context = &progress;
    int status = unpack_run(&settings, writer ? &writer->sink : NULL, &outcome->report, error);
    if (status == 0 && writer) {
        double last = clock_seconds();
        status = digi_writer_commit(writer, &outcome->report, &outcome->output_bytes, error);
        outcome->report.seconds[STAGE_WRITE] += clock_lap(&last);
    }
    progress_clear(&progress);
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
    if (protect_data(outcome.output, summary, error) < 0 ||
        (summary && summary_check(summary, error) < 0))
        return -1;

    struct request request = {0};
    int status = request_parse(&request, arguments, error);
    if (status == 0 && !only_check)
        status = unpack(&request, &outcome, error);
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
