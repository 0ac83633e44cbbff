#include "jobs/workloads/rotate/request.h"

#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *const formats[] = {"txt", "csv", "h5", NULL};

/* A file that the run reads or writes. */
struct use {
    const char *path, *role;
    bool is_written, exists;
    dev_t device;
    ino_t inode;
};

static bool is_folder(const char *path)
{
    struct stat status;
    return text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* The input's name in that folder, with another ending if one is given. */
static char *path_in(const char *folder, const char *input, const char *ending)
{
    const char *name = basename(input), *dot = ending ? strrchr(name, '.') : NULL;
    int length = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
    char *path = NULL;
    return asprintf(&path, "%s%s%.*s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", length,
                    name, ending ? "." : "", ending ? ending : "") < 0
               ? NULL
               : path;
}

static void add_use(struct use *uses, size_t *count, const char *path, const char *role,
                    bool is_written)
{
    struct stat status = {0};
    if (!path || strcmp(path, "-") == 0)
        return;
    bool exists = stat(path, &status) == 0;
    if (!exists || S_ISREG(status.st_mode))
        uses[(*count)++] =
            (struct use){path, role, is_written, exists, status.st_dev, status.st_ino};
}

static int compare_files(const struct use *a, const struct use *b)
{
    if (a->exists != b->exists)
        return a->exists - b->exists;
    if (!a->exists)
        return strcmp(a->path, b->path);
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static int compare_uses(const void *first, const void *second)
{
    const struct use *a = first, *b = second;
    int order = compare_files(a, b);
    return order ? order : a->is_written - b->is_written;
}

static int protect_files(const struct request *request, const struct arguments *arguments,
                         struct error *error)
{
    struct use *uses = calloc(3 * request->count + 2, sizeof *uses);
    if (!uses)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++) {
        add_use(uses, &count, request->paths[i].input, "an input", false);
        add_use(uses, &count, request->paths[i].matrices, "the matrices", false);
        add_use(uses, &count, request->paths[i].output, "an output", true);
    }
    add_use(uses, &count, arguments_value(arguments, "summary"), "the summary", true);
    add_use(uses, &count, arguments_value(arguments, "progress"), "the progress file", true);
    qsort(uses, count, sizeof *uses, compare_uses);
    int status = 0;
    for (size_t i = 1; status == 0 && i < count; i++) {
        if (uses[i].is_written && compare_files(&uses[i - 1], &uses[i]) == 0) {
            error_set(error, ERROR_USAGE, "%s: %s would replace %s", uses[i].path, uses[i].role,
                      uses[i - 1].role);
            status = error_remedy(error, "give each file a name of its own; in a folder, an output "
                                         "takes the name of its input");
        }
    }
    free(uses);
    return status;
}

int request_protect_data(const struct arguments *arguments, struct error *error)
{
    static const char *const names[] = {"summary", "progress", NULL};
    for (const char *const *name = names; *name; name++) {
        const char *path = arguments_value(arguments, *name);
        struct stat status;
        bool is_file = path && strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0 &&
                       stat(path, &status) == 0 && S_ISREG(status.st_mode);
        FILE *file = is_file ? fopen(path, "re") : NULL;
        if (!file)
            continue;
        int first = fgetc(file);
        fclose(file);
        if (first != EOF && first != '{')
            return error_set(error, ERROR_USAGE, "%s: --%s would replace a file that is not JSON",
                             path, *name);
    }
    return 0;
}

static int list_paths(struct request *request, const struct arguments *arguments,
                      const char *output, const char *ending, struct error *error)
{
    const char *matrices = arguments_value(arguments, "matrices");
    bool has_own_matrices = matrices && is_folder(matrices), knows_size = true;
    int standard_inputs = 0;
    if (!(request->paths = calloc(arguments->word_count + 1, sizeof *request->paths)))
        return error_no_memory(error);
    while (request->count < arguments->word_count) {
        const char *input = arguments->words[request->count];
        struct transfer_paths *paths = &request->paths[request->count++];
        paths->input = input;
        if (output)
            paths->output = request->folder ? path_in(output, input, ending) : strdup(output);
        if (matrices)
            paths->matrices = has_own_matrices ? path_in(matrices, input, NULL) : strdup(matrices);
        if ((output && !paths->output) || (matrices && !paths->matrices))
            return error_no_memory(error);
        bool is_standard = strcmp(input, "-") == 0;
        standard_inputs += is_standard + (matrices && strcmp(matrices, "-") == 0);
        if (standard_inputs > 1)
            return error_set(error, ERROR_USAGE, "standard input can be read only once");
        if (is_standard && request->folder)
            return error_set(error, ERROR_USAGE, "standard input has no name to take in a folder");
        struct stat status;
        knows_size = knows_size && stat(input, &status) == 0 && S_ISREG(status.st_mode);
        request->input_bytes = knows_size ? request->input_bytes + (uint64_t)status.st_size : 0;
    }
    return 0;
}

int request_parse(struct request *request, const struct arguments *arguments, struct error *error)
{
    if (arguments->word_count == 0 && !arguments_has(arguments, "check"))
        return error_set(error, ERROR_USAGE, "name at least one input; - is standard input");
    int format = -1;
    if (arguments_choice(arguments, "format", formats, &format, error) < 0)
        return -1;
    const char *output = arguments_value(arguments, "output");
    if (output && (strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0))
        output = NULL;
    if (output && (arguments->word_count > 1 || is_folder(output)))
        request->folder = output;
    if (output && request->folder && !is_folder(output) &&
        (hdf5_is_name(output) || text_ends_with(output, ".txt") ||
         text_ends_with(output, ".csv"))) {
        error_set(error, ERROR_USAGE, "%s: several inputs need a folder, not a file", output);
        return error_remedy(error, "name a folder; --format chooses the format of its files");
    }
    if (format >= 0 && !request->folder)
        return error_set(error, ERROR_USAGE,
                         "--format needs a folder as -o; a single output's name tells its format");
    if (list_paths(request, arguments, output, format < 0 ? NULL : formats[format], error) < 0)
        return -1;
    return protect_files(request, arguments, error);
}

void request_free(struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        free(request->paths[i].matrices);
        free(request->paths[i].output);
    }
    free(request->paths);
}
