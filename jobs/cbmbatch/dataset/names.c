#include "jobs/cbmbatch/dataset/names.h"

#include "common/config.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LIST "datasets"

/* With the user's id, since CBM_STATE_DIR may serve several. */
struct path names_own_path(const char *kind, const char *name)
{
    struct path state;
    char folder[64];
    snprintf(folder, sizeof folder, "%s-%u", kind, (unsigned)geteuid());
    if (!state_folder_find(state.text))
        return (struct path){""};
    return path_join(path_join(state.text, folder).text, name);
}

bool names_find(const char *name, struct path *directory)
{
    ssize_t length = readlink(names_own_path(LIST, name).text, directory->text, PATH_MAX - 1);
    directory->text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

int names_set(const char *name, const char *directory, struct error *error)
{
    struct path list = names_own_path(LIST, ""), link = names_own_path(LIST, name);
    if (!list.text[0])
        return error_set(error, ERROR_CANNOT_CREATE, "there is no home folder");
    if (folder_make(list, error) < 0 || names_remove(name, error) < 0)
        return -1;
    if (symlink(directory, link.text) != 0 &&
        !(errno == EEXIST && folders_are_same(link.text, directory)))
        return error_errno(error, ERROR_CANNOT_CREATE, "%s: cannot create", link.text);
    return 0;
}

int names_remove(const char *name, struct error *error)
{
    struct path link = names_own_path(LIST, name), target;
    if (names_find(name, &target) && unlink(link.text) != 0 && errno != ENOENT)
        return error_errno(error, ERROR_WRITE, "%s: cannot remove", link.text);
    return 0;
}

int names_list(struct path_list *names, struct error *error)
{
    struct path list = names_own_path(LIST, "");
    return access(list.text, F_OK) == 0 ? folder_list(list.text, names, error) : 0;
}
