/* A dataset's status, for people and as JSON. */
#include "jobs/commands/commands.h"

#include "common/text.h"
#include "jobs/causes.h"
#include "jobs/overview.h"
#include "jobs/workload.h"

#include <string.h>

enum {
    SHOWN_PER_CAUSE = 3
};

static void print_counts(FILE *out, const struct overview *overview)
{
    const char *separator = "";
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (overview->counts[state] == 0)
            continue;
        fprintf(out, "%s%s %s", separator, text_count(overview->counts[state]).text,
                state_names[state]);
        separator = ", ";
    }
}

static void print_advice(FILE *out, const char *advice, const char *name)
{
    fputs("  -> ", out);
    while (*advice) {
        if (strncmp(advice, "NAME", 4) == 0) {
            fputs(name, out);
            advice += 4;
        } else if (fputc(*advice, out), *advice++ == '\n') {
            fputs("     ", out);
        }
    }
    fputc('\n', out);
}

static bool has_failed(const struct archive *archive)
{
    enum state state = archive_state(archive);
    return state == STATE_FAILED || state == STATE_CANCELLED;
}

static const struct cause *failure_of(const struct archive *archive)
{
    const char *cause = archive_cause(archive);
    return has_failed(archive) ? cause_find(cause ? cause : "") : NULL;
}

static const char *message_of(const struct archive *archive)
{
    const struct attempt *latest = archive_latest(archive);
    return latest && !archive->flaw ? latest->message : NULL;
}

static void print_failure(FILE *out, const struct dataset *dataset, size_t position)
{
    const char *path = dataset->manifest.archives[position].path;
    const char *message = message_of(&dataset->archives[position]);
    if (message && strncmp(message, path, strlen(path)) == 0)
        fprintf(out, "  %s\n", message);
    else
        fprintf(out, "  %s%s%s\n", path, message ? ": " : "", message ? message : "");
}

static void print_cause(FILE *out, const struct dataset *dataset, const struct cause *cause,
                        size_t most)
{
    size_t count = 0, shown = 0;
    for (size_t i = 0; i < dataset->count; i++)
        count += failure_of(&dataset->archives[i]) == cause;
    if (count == 0)
        return;
    const struct cause *words = dataset->manifest.description ? cause_in_general(cause) : cause;
    fprintf(out, "\n%s %s: %s\n", text_count(count).text, cause->name ? cause->name : "other",
            words->meaning);
    for (size_t i = 0; i < dataset->count && shown < most; i++) {
        if (failure_of(&dataset->archives[i]) == cause) {
            print_failure(out, dataset, i);
            shown++;
        }
    }
    if (shown < count)
        fprintf(out, "  and %s more, which --failed lists\n", text_count(count - shown).text);
    if (dataset->is_mine)
        print_advice(out, words->advice, typed_name(dataset).text);
}

void report_failures(FILE *out, const struct dataset *dataset, size_t most_per_cause)
{
    const struct cause *cause = causes;
    do
        print_cause(out, dataset, cause, most_per_cause);
    while ((cause++)->name);
}

static bool is_truncated(const struct archive *archive)
{
    return archive_state(archive) == STATE_DONE && archive_latest(archive)->truncated > 0;
}

static void print_truncated(FILE *out, const struct dataset *dataset, size_t count)
{
    fprintf(out, "\n%s done but truncated: only the timeslices before the cut were kept\n",
            text_count(count).text);
    size_t shown = 0;
    for (size_t i = 0; i < dataset->count && shown < SHOWN_PER_CAUSE; i++) {
        if (is_truncated(&dataset->archives[i])) {
            fprintf(out, "  %s\n", dataset->manifest.archives[i].path);
            shown++;
        }
    }
    if (shown < count)
        fprintf(out, "  and %s more, which --json lists\n", text_count(count - shown).text);
}

void report_text(FILE *out, const struct dataset *dataset)
{
    struct overview overview = overview_of(dataset);
    fprintf(out, "%s: %s %s%s, output in %s\n  states      ", dataset->name,
            text_count(dataset->count).text, input_noun(dataset), text_plural(dataset->count),
            dataset->row.directory);
    print_counts(out, &overview);
    const char *unit = workload_unit(&dataset->manifest);
    if (unit)
        fprintf(out, "\n  %-11s %s, in ", unit, text_count(overview.digis).text);
    else
        fputs("\n  outputs     ", out);
    fprintf(out, "%s of files\n", text_bytes((double)overview.output_bytes).text);
    if (overview.bytes_per_second > 0)
        fprintf(out, "  throughput  %s/s\n", text_bytes(overview.bytes_per_second).text);
    if (overview.seconds_left >= 0)
        fprintf(out, "  time left   about %s\n", text_duration(overview.seconds_left).text);
    if (dataset->waiting_reason[0])
        fprintf(out, "  waiting     %s, says Slurm\n", dataset->waiting_reason);
    if (dataset->planned > 0 && dataset->follow_up_job > 0)
        fprintf(out, "  planned     %s, which job %lld will submit\n",
                text_count(dataset->planned).text, (long long)dataset->follow_up_job);
    else if (overview.counts[STATE_PENDING] > 0 && dataset->is_mine)
        print_advice(out, "start the pending ones: cbmbatch submit NAME", typed_name(dataset).text);
    if (overview.truncated > 0)
        print_truncated(out, dataset, overview.truncated);
    report_failures(out, dataset, SHOWN_PER_CAUSE);
}

void report_line(FILE *out, const struct dataset *dataset, int name_width)
{
    struct overview overview = overview_of(dataset);
    const char *unit = workload_unit(&dataset->manifest);
    fprintf(out, "%-*s  %15s %-5s  ", name_width, dataset->name,
            unit ? text_count(overview.digis).text : "", unit ? unit : "");
    print_counts(out, &overview);
    fputc('\n', out);
}

static json_t *archive_to_json(const struct dataset *dataset, size_t position)
{
    const struct archive *archive = &dataset->archives[position];
    const struct manifest_archive *entry = &dataset->manifest.archives[position];
    enum state state = archive_state(archive);
    int64_t digis = state == STATE_DONE ? archive_latest(archive)->digis : UNKNOWN;
    return json_pack("{sI ss ss so sI ss? ss? ss sb}", "position", (json_int_t)position, "path",
                     entry->path, "state", state_names[state], "digis", number_to_json(digis),
                     "attempts", (json_int_t)archive->attempt_count, "cause",
                     archive_cause(archive), "message", message_of(archive), "output",
                     path_join(dataset->row.directory, entry->output).text, "truncated",
                     is_truncated(archive));
}

static json_t *real_or_null(double number, bool known)
{
    return known ? json_real(number) : json_null();
}

json_t *report_json(const struct dataset *dataset, bool with_archives, bool only_failed)
{
    struct overview overview = overview_of(dataset);
    json_t *counts = json_object(), *archives = with_archives ? json_array() : NULL;
    bool whole = !with_archives || archives;
    for (enum state state = 0; state < STATE_COUNT; state++)
        whole &= json_object_set_new(counts, state_names[state],
                                     json_integer((json_int_t)overview.counts[state])) == 0;
    for (size_t i = 0; archives && i < dataset->count; i++)
        if (!only_failed || has_failed(&dataset->archives[i]))
            whole &= json_array_append_new(archives, archive_to_json(dataset, i)) == 0;
    json_t *report = json_pack(
        "{ss ss ss sb so sI sI so so so*}", "dataset", dataset->name, "owner", dataset->owner,
        "directory", dataset->row.directory, "up_to_date", !dataset->in_doubt, "states", counts,
        "planned", (json_int_t)dataset->planned, "digis", (json_int_t)overview.digis,
        "bytes_per_second", real_or_null(overview.bytes_per_second, overview.bytes_per_second > 0),
        "seconds_left", real_or_null(overview.seconds_left, overview.seconds_left >= 0), "archives",
        archives);
    const char *workload = dataset->manifest.workload;
    whole &= json_object_update_new(report, json_pack("{ss? ss?}", "workload", workload, "unit",
                                                      workload_unit(&dataset->manifest))) == 0;
    if (whole)
        return report;
    json_decref(report);
    return NULL;
}
