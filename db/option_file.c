#include "db/option_file.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_INCLUDE = 10 /* as in Oracle's library */
};

struct reading {
    option_reader *read;
    void *context;
    int depth;
};

static int read_file(const char *path, struct reading reading, struct error *error);

static char *trim(char *text)
{
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

/* What follows `start`, or NULL. */
static char *after(char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static bool is_client_group(char *line)
{
    static const char *const groups[] = {"client", "client-server", "client-mariadb", OPTION_GROUP};
    const char *name = trim(strsep(&line, "]"));
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (strcasecmp(name, groups[i]) == 0)
            return true;
    return false;
}

static char *unquoted(char *value)
{
    value = trim(value);
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (!end)
        return trim(strsep(&value, "#"));
    *end = '\0';
    return value + 1;
}

static int take_option(char *line, const struct reading *reading, struct error *error)
{
    char *end = line + strcspn(line, "=#"), *value = *end == '=' ? unquoted(end + 1) : NULL;
    *end = '\0';
    for (char *at = line; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    char *name = after(line, "loose-");
    return reading->read(trim(name ? name : line), value, reading->context, error);
}

/* The libraries pass over an included file that they cannot read, so this does too. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_INCLUDE ends it */
static int include(char *directive, struct reading reading, struct error *error)
{
    char *folder = after(directive, "!includedir"), *file = after(directive, "!include");
    if (!file)
        return 0;
    if (++reading.depth > DEEPEST_INCLUDE)
        return error_set(error, ERROR_CONFIGURATION, "option files include each other without end");
    if (!folder)
        return read_file(trim(file), reading, error);
    char pattern[PATH_MAX + 8];
    snprintf(pattern, sizeof pattern, "%s/*.cnf", trim(folder));
    glob_t found = {0};
    int status = 0;
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; status == 0 && i < found.gl_pathc; i++)
            status = read_file(found.gl_pathv[i], reading, error);
    globfree(&found);
    return status;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int read_file(const char *path, struct reading reading, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return reading.depth > 0 ? 0
                                 : error_errno(error, ERROR_CONFIGURATION,
                                               "cannot read the option file %s", path);
    char *text = NULL;
    bool is_for_us = false;
    int status = 0;
    for (size_t size = 0; status == 0 && getline(&text, &size, file) > 0;) {
        char *line = trim(text);
        if (*line == '!')
            status = include(line, reading, error);
        else if (*line == '[')
            is_for_us = is_client_group(line + 1);
        else if (is_for_us && *line && *line != '#' && *line != ';')
            status = take_option(line, &reading, error);
    }
    free(text);
    fclose(file);
    return status;
}

int option_file_read(const char *path, option_reader *read, void *context, struct error *error)
{
    return read_file(path, (struct reading){read, context, 0}, error);
}
