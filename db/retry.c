#include "db/database.h"

#include "common/clock.h"

#include <stdint.h>
#include <unistd.h>

enum {
    CONNECT_TRIES = 5,
    FIRST_PAUSE_MICROSECONDS = 100000 /* at most; it doubles with each try */
};

struct database *database_open_patiently(const struct configuration *configuration,
                                         unsigned seconds, struct error *error)
{
    double deadline = clock_seconds() + seconds;
    for (int try = 1;; try++) {
        struct database *database = database_open(configuration, seconds, error);
        uint32_t chance = 0;
        if (database || error->kind != ERROR_UNAVAILABLE || try == CONNECT_TRIES ||
            clock_seconds() >= deadline || getentropy(&chance, sizeof chance) != 0)
            return database;
        usleep(chance % ((uint32_t)FIRST_PAUSE_MICROSECONDS << (try - 1)));
    }
}
