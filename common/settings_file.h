/* Reads a libconfig file into structs, by tables. It never waits for a pipe and never ends the
 * process, so that slurmctld can use it. Errors are ERROR_CONFIGURATION and name file and line. */
#ifndef CBM_COMMON_SETTINGS_FILE_H
#define CBM_COMMON_SETTINGS_FILE_H

#include "common/error.h"

#include <libconfig.h>
#include <stddef.h>

enum setting_type {
    SETTING_TEXT,   /* const char * */
    SETTING_NUMBER, /* int */
    SETTING_SWITCH, /* bool */
    SETTING_GROUP,  /* const config_setting_t *, like the next two */
    SETTING_GROUPS, /* a list of groups */
    SETTING_TEXTS   /* a text, or a list of texts */
};

/* A table ends with an entry without a name. */
struct setting_spec {
    const char *name;
    enum setting_type type;
    size_t offset;
    int lowest, highest; /* of a number */
};

struct settings_file {
    const char *path;
    config_t parsed;
};

/* Keeps `path`. Call settings_file_close after a failure too. */
int settings_file_open(struct settings_file *file, const char *path, struct error *error);
void settings_file_close(struct settings_file *file);

/* For a file that the caller has read. Each line of `text` ends in LF, and it is changed. */
int settings_parse(config_t *parsed, const char *path, char *text, struct error *error);

/* Stores the members of `group`, which may be NULL, and refuses those that the table lacks.
 * What it stores lasts as long as the file is open. */
int settings_file_read(const struct settings_file *file, const config_setting_t *group,
                       const struct setting_spec *specs, void *target, struct error *error);

/* Of a SETTING_TEXTS, which may be NULL. Gives NULL after the last. */
const char *settings_text_at(const config_setting_t *texts, int index);

/* Puts the place of `setting` before the error's message, and gives -1. */
int settings_file_blame(const struct settings_file *file, const config_setting_t *setting,
                        struct error *error);

#endif
