#include "jobs/cbmbatch/workload/inputs.h"

#include "common/text.h"
#include "common/text_reader.h"
#include "jobs/cbmbatch/strings.h"
#include "jobs/cbmbatch/workload/description.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_LIST = 64 << 20
};

int inputs_too_many(struct error *error)
{
    error_set(error, ERROR_TOO_LARGE, "a dataset holds at most %s files",
              text_count(MOST_ARCHIVES).text);
    return error_remedy(error, "split the input over several datasets");
}

/* A link keeps its own name, by which the user knows the archive. */
static int add_file(struct inputs *inputs, const char *path, struct error *error)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return error_errno(error, ERROR_MISSING_INPUT, "%s", path);
    if (!S_ISREG(file.st_mode))
        return error_set(error, ERROR_MISSING_INPUT, "%s: not a regular file", path);
    struct path resolved;
    if (!realpath(path_parent(path).text, resolved.text))
        return error_errno(error, ERROR_MISSING_INPUT, "%s", path);
    struct path absolute = path_join(resolved.text, basename(path));
    if (!absolute.text[0])
        return error_set(error, ERROR_USAGE, "%s: its absolute path is too long", path);
    if (!text_is_utf8(absolute.text)) {
        error_set(error, ERROR_USAGE, "%s: the path is not valid UTF-8", absolute.text);
        return error_remedy(error, "rename it, or add a link to the file that has a UTF-8 path");
    }
    if (inputs->files.count >= MOST_ARCHIVES)
        return inputs_too_many(error);
    return path_list_add(&inputs->files, absolute.text, error);
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* NULL after the last. */
static const char *input_suffix(const json_t *description, size_t index)
{
    return description_item(description, "input_suffixes", index);
}

size_t input_stem_length(const json_t *description, const char *name)
{
    const char *suffix;
    for (size_t i = 0, length = strlen(name); (suffix = input_suffix(description, i)); i++)
        if (length > strlen(suffix) && name[length - strlen(suffix) - 1] == '.' &&
            text_ends_with(name, suffix))
            return length - strlen(suffix) - 1;
    return strlen(name);
}

/* A workload that names no suffix takes every file. */
static bool is_input(const json_t *description, const char *folder, const char *name)
{
    struct stat file;
    if (name[0] == '.')
        return false;
    if (input_suffix(description, 0))
        return input_stem_length(description, name) < strlen(name);
    return stat(path_join(folder, name).text, &file) == 0 && S_ISREG(file.st_mode);
}

static int add_folder(struct inputs *inputs, const char *folder, struct error *error)
{
    struct path_list names = {0};
    size_t before = inputs->files.count;
    int status = folder_list(folder, &names, error);
    if (names.count)
        qsort(names.paths, names.count, sizeof *names.paths, compare_naturally);
    for (size_t i = 0; status == 0 && i < names.count; i++)
        if (is_input(inputs->description, folder, names.paths[i]))
            status = add_file(inputs, path_join(folder, names.paths[i]).text, error);
    path_list_free(&names);
    if (status < 0 || inputs->files.count > before)
        return status;
    const char *suffix = input_suffix(inputs->description, 0);
    error_set(error, ERROR_MISSING_INPUT, "%s: holds no %s%s%sfile", folder, suffix ? "." : "",
              suffix ? suffix : "", suffix ? " " : "");
    return error_remedy(error,
                        "for subfolders or other names give a wildcard, such as 'DIR/*/*%s%s'",
                        suffix ? "." : "", suffix ? suffix : "");
}

static int add_existing(struct inputs *inputs, const char *path, struct error *error)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode) ? add_folder(inputs, path, error)
                                                           : add_file(inputs, path, error);
}

static int add_sequence(struct inputs *inputs, const char *pattern, struct error *error)
{
    struct path_list members = {0};
    int status = path_list_add_sequence(&members, pattern, error);
    if (status > 0)
        status = path_list_add(&inputs->warnings, error->message, error);
    for (size_t i = 0; status == 0 && i < members.count; i++)
        status = add_file(inputs, members.paths[i], error);
    path_list_free(&members);
    return status;
}

static int add_wildcard(struct inputs *inputs, const char *pattern, struct error *error)
{
    glob_t found;
    int status = 0;
    if (glob(pattern, GLOB_NOSORT | GLOB_TILDE, NULL, &found) != 0)
        status = error_set(error, ERROR_MISSING_INPUT, "%s: no file matches", pattern);
    else
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_naturally);
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++)
        status = add_existing(inputs, found.gl_pathv[i], error);
    globfree(&found);
    return status;
}

/* A file's own name wins over what its characters would mean as a pattern. */
static int add_word(struct inputs *inputs, const char *word, struct error *error)
{
    if (path_is_sequence(word))
        return add_sequence(inputs, word, error);
    if (access(word, F_OK) != 0 && (strpbrk(word, "*?[") || word[0] == '~'))
        return add_wildcard(inputs, word, error);
    return add_existing(inputs, word, error);
}

static char *trim(char *line)
{
    line += strspn(line, " \t");
    size_t length = strlen(line);
    while (length > 0 && strchr(" \t", line[length - 1]))
        line[--length] = '\0';
    if (length >= 2 && strchr("\"'", line[0]) && line[length - 1] == line[0]) {
        line[length - 1] = '\0';
        line++;
    }
    return line;
}

/* Cuts it off the text. */
static char *take_line(char **text)
{
    return trim(strsep(text, "\n"));
}

/* Each entry gives at least one file, so too long a list shows before any file is looked at. */
static int check_length(const struct inputs *inputs, const char *list, const char *text,
                        struct error *error)
{
    char *copy = strdup(text);
    if (!copy)
        return error_no_memory(error);
    size_t count = inputs->files.count;
    for (char *rest = copy; *rest && count <= MOST_ARCHIVES;) {
        const char *line = take_line(&rest);
        count += *line && *line != '#';
    }
    free(copy);
    if (count <= MOST_ARCHIVES)
        return 0;
    inputs_too_many(error);
    return error_prefix(error, "%s", list);
}

static int add_lines(struct inputs *inputs, const char *list, char *text, struct error *error)
{
    if (check_length(inputs, list, text, error) < 0)
        return -1;
    for (size_t number = 1; *text; number++) {
        const char *line = take_line(&text);
        if (!*line || (*line == '#' && access(line, F_OK) != 0) ||
            add_word(inputs, line, error) == 0)
            continue;
        if (!text_is_utf8(line))
            error_remedy(error, "the line is not valid UTF-8; save the list in that encoding");
        else if (!error->remedy[0])
            error_remedy(error, "a list has one path per line, absolute or from the current "
                                "folder, and comment lines that start with #");
        return error_prefix(error, "%s:%zu", list, number);
    }
    return 0;
}

static int add_list(struct inputs *inputs, const char *list, struct error *error)
{
    size_t before = inputs->files.count;
    struct text_file file;
    int status = text_file_read(&file, list, LARGEST_LIST, error);
    if (status == 0)
        status = add_lines(inputs, list, file.text, error);
    if (status == 0 && inputs->files.count == before)
        status = error_set(error, ERROR_MISSING_INPUT, "%s: lists no file", list);
    text_file_free(&file);
    return status;
}

int inputs_add(struct inputs *inputs, const char *word, struct error *error)
{
    if (word[0] == '@' && access(word, F_OK) != 0)
        return add_list(inputs, word + 1, error);
    return add_word(inputs, word, error);
}

void inputs_free(struct inputs *inputs)
{
    path_list_free(&inputs->files);
    path_list_free(&inputs->warnings);
}
