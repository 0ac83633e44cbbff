#include "spank-plugin/inventory_watch.h"

#include "common/cluster/site.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The mutex is never held while a file is read. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct inventory current;
static struct error problem;

static void (*complain_of)(const char *problem);

static bool has_changed(const char *path)
{
    static struct stat seen;
    struct stat now;
    if (stat(path, &now) != 0)
        now = (struct stat){.st_size = -1};
    bool same = now.st_ino == seen.st_ino && now.st_size == seen.st_size &&
                now.st_ctim.tv_sec == seen.st_ctim.tv_sec &&
                now.st_ctim.tv_nsec == seen.st_ctim.tv_nsec;
    seen = now;
    return !same;
}

static void refresh(void)
{
    static struct site site;
    static struct error error;
    struct inventory fresh = {0};
    int status = site_load(&site, "", &error);
    if (status == 0 && !has_changed(site.inventory) && !problem.message[0])
        return;
    if (status == 0)
        status = inventory_load(&fresh, site.inventory, &error);
    if (status < 0 && strcmp(error.message, problem.message) != 0)
        complain_of(error.message);

    pthread_mutex_lock(&mutex);
    if (status == 0) {
        struct inventory old = current;
        current = fresh;
        fresh = old;
        problem.message[0] = '\0';
    } else {
        problem = error;
    }
    pthread_mutex_unlock(&mutex);
    inventory_free(&fresh);
}

/* The plugin is linked so that it is never unloaded. */
static void *watch(void *unused)
{
    while (sleep(1) == 0)
        refresh();
    return unused;
}

static void start(void)
{
    refresh();
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    else
        complain_of("no thread to watch the inventory; a change needs a restart");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void inventory_watch_start(void (*complain)(const char *problem))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!complain_of)
        complain_of = complain;
    pthread_once(&once, start);
}

int inventory_watch_hold(const struct inventory **inventory, struct error *error)
{
    pthread_mutex_lock(&mutex);
    *inventory = &current;
    if (current.node_count > 0)
        return 0;
    *error = problem;
    return error_prefix(error, "the --cbm options cannot be used");
}

void inventory_watch_release(void)
{
    pthread_mutex_unlock(&mutex);
}
