/* cbmbatch report: the status as a page, with the quality plots that cbmunpack sums for it. */
#include "jobs/cbmbatch/commands/commands.h"

#include "common/embed.h"
#include "common/page/page.h"
#include "jobs/cbmbatch/commands/page/dataset_numbers.h"
#include "jobs/cbmbatch/commands/status_view.h"
#include "jobs/cbmbatch/dataset/wording.h"
#include "jobs/cbmbatch/record/histograms.h"
#include "jobs/cbmbatch/workload/workload.h"

#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

EMBED_TEXT(dataset_script, "jobs/cbmbatch/commands/page/dataset.js");

static const struct option_spec options[] = {
    {"output", "OUT.html", "the page to write", 'o'},
    {"write-mask", "FILE", "write the noisy channels for --mask: .par (production) or .yaml", 0},
    {"json", NULL, "print all numbers as JSON", 0},
    FORCE_OPTION,
    {0},
};

/* In a file, since a command line does not hold the names of a large dataset. */
static int list_histograms(const struct dataset *dataset, const char *list, size_t *count,
                           struct error *error)
{
    FILE *out = fopen(list, "we");
    if (!out)
        return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create", list);
    for (size_t i = 0; i < dataset->count; i++) {
        const struct attempt *result = archive_result(&dataset->archives[i]);
        if (!result)
            continue;
        struct path path = histograms_path(dataset->directory, result);
        if (access(path.text, F_OK) == 0)
            *count += fwrite(path.text, strlen(path.text) + 1, 1, out);
    }
    bool has_failed = ferror(out);
    return fclose(out) != 0 || has_failed
               ? error_errno(error, ERROR_WRITE, "%s: cannot write", list)
               : 0;
}

static int run_unpacker(const char *list, const struct arguments *arguments,
                        struct process_output *output, struct error *error)
{
    struct path cbmbatch, program;
    if (workload_find_programs(&cbmbatch, &program, error) < 0)
        return -1;
    struct words command = {0};
    WORDS_ADD(&command, program.text, "report", "--json", "--keep-going", "--files0-from", list);
    const char *mask = arguments_value(arguments, "write-mask");
    if (arguments_has(arguments, "force"))
        WORDS_ADD(&command, "--force");
    if (mask)
        words_addf(&command, "--write-mask=%s", mask);
    int status = process_run(&command, 0, output, error);
    words_free(&command);
    if (status == 0 && *output->err)
        fprintf(stderr, "%s\n", output->err);
    return status;
}

/* Leaves `output` empty if no archive has histograms. */
static int sum_histograms(const struct dataset *dataset, const struct arguments *arguments,
                          struct process_output *output, struct error *error)
{
    const char *mask = arguments_value(arguments, "write-mask");
    struct path folder;
    if (folder_make_temporary(&folder, error) < 0)
        return -1;
    struct path list = path_join(folder.text, "inputs");
    size_t count = 0;
    int status = list_histograms(dataset, list.text, &count, error);
    if (status == 0 && count > 0)
        status = run_unpacker(list.text, arguments, output, error);
    else if (status == 0 && mask)
        status = error_set(error, ERROR_MISSING_INPUT, "%s: no %s of %s is done and has histograms",
                           mask, input_noun(dataset), dataset->name);
    folder_remove(folder.text);
    return status;
}

static json_t *status_as_json(const struct dataset *dataset)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool printed = out && print_status_json(out, dataset, false, true);
    json_t *status = out && fclose(out) == 0 && printed ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return status;
}

/* The quality stays text: it can be millions of numbers, which need no second look here. */
static char *join_numbers(const struct dataset *dataset, const char *quality, struct error *error)
{
    json_t *numbers = status_as_json(dataset);
    char *own = NULL, *joined = NULL;
    if (dataset_add_numbers(numbers, dataset, error) == 0 &&
        (!(own = json_dumps(numbers, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(6))) ||
         asprintf(&joined, "{%s,\"quality\":%s}", own, quality) < 0)) {
        joined = NULL;
        (void)error_no_memory(error);
    }
    free(own);
    json_decref(numbers);
    return joined;
}

/* cbmunpack knows how to draw its numbers. */
static int save_page(const char *page, const char *numbers, bool has_quality, struct error *error)
{
    struct path cbmbatch, program;
    struct process_output plots = {0};
    struct words command = {0};
    int status = has_quality ? workload_find_programs(&cbmbatch, &program, error) : 0;
    if (has_quality && status == 0) {
        WORDS_ADD(&command, program.text, "report", "--script");
        status = process_run(&command, 0, &plots, error);
    }
    if (status == 0 && plots.exit_code != 0)
        status =
            error_set(error, ERROR_INTERNAL, "%s report --script: %s", program.text, plots.err);
    if (status == 0)
        status = page_save(page, numbers, has_quality ? plots.out : "", dataset_script, error);
    process_output_free(&plots);
    words_free(&command);
    return status;
}

static int write_report(const struct dataset *dataset, const struct arguments *arguments,
                        const char *quality, struct error *error)
{
    const char *page = arguments_value(arguments, "output");
    char *numbers = join_numbers(dataset, quality ? quality : "null", error);
    int status = !numbers ? -1 : page ? save_page(page, numbers, quality, error) : 0;
    if (status == 0 && page)
        program_say("wrote %s", page);
    if (status == 0 && arguments_has(arguments, "json"))
        puts(numbers);
    free(numbers);
    return status;
}

/* The states are worth a page even if cbmunpack fails. It has said why, and gives the exit code. */
static int report(struct dataset *dataset, const struct arguments *arguments, struct error *error)
{
    struct process_output output = {0};
    int status = -1;
    if (dataset_look_at(dataset, error) == 0 &&
        sum_histograms(dataset, arguments, &output, error) == 0) {
        dataset_say_doubt(dataset);
        status = write_report(dataset, arguments,
                              output.out && output.exit_code == 0 ? output.out : NULL, error);
    }
    if (status == 0 && output.exit_code != 0) {
        program_say("the report lacks the quality plots, as cbmunpack failed");
        status = output.exit_code < EXIT_NOT_STARTED ? output.exit_code : EX_SOFTWARE;
    }
    process_output_free(&output);
    return status;
}

static int run(const struct arguments *arguments, struct error *error)
{
    const char *page = arguments_value(arguments, "output");
    const char *mask = arguments_value(arguments, "write-mask");
    if (refuse_words_after(arguments, 1, error) < 0)
        return -1;
    if (!page && !mask && !arguments_has(arguments, "json"))
        return error_set(error, ERROR_USAGE, "name the page to write: -o OUT.html");
    /* cbmunpack writes the mask, and applies the rule to it. */
    const struct file_use uses[] = {{mask, "the mask", NULL}, {page, "the page", is_page}};
    if (overwrite_check(uses, sizeof uses / sizeof *uses, arguments, error) < 0 ||
        (page && page_check(page, error) < 0))
        return -1;
    return with_dataset(arguments, ACCESS_READ, report, error);
}

const struct command report_command = {
    .name = "report",
    .usage = "NAME | OWNER/NAME | FOLDER -o OUT.html [--write-mask FILE] [--json]",
    .summary = "Write a page with states, failures, speed and the quality of the digis",
    .details = "The quality plots are the sum of the archives that are done. They come from the\n"
               "histograms that each task keeps, so no digi is read again.\n",
    .examples = "  cbmbatch report run2391 -o run2391.html\n"
                "  cbmbatch report run2391 --json | jq .quality.dead_asics\n",
    .options = {options},
    .run = run,
};
