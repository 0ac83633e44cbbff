#include "unpacker/network/workers.h"

#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct member *workers_find(const struct workers *workers, const struct identity *identity)
{
    for (size_t i = 0; i < workers->count; i++) {
        const struct identity *known = &workers->members[i].identity;
        if (known->size == identity->size && !memcmp(known->bytes, identity->bytes, known->size))
            return &workers->members[i];
    }
    return NULL;
}

struct member *workers_add(struct workers *workers, const struct identity *identity,
                           const struct note *note, struct error *error)
{
    if (workers->count == MAX_WORKERS) {
        error_set(error, ERROR_TOO_LARGE, "more workers than the limit of %d", MAX_WORKERS);
        return NULL;
    }
    if (buffer_reserve(&workers->storage, (workers->count + 1) * sizeof *workers->members, error) <
        0)
        return NULL;
    workers->members = workers->storage.data;
    struct member *member = &workers->members[workers->count++];
    *member = (struct member){.identity = *identity, .output = note->output};
    for (size_t i = 0; i < sizeof member->name - 1 && note->worker[i]; i++)
        member->name[i] = isprint((unsigned char)note->worker[i]) ? note->worker[i] : '?';
    return member;
}

struct member *workers_find_rival(const struct workers *workers, const struct member *member)
{
    for (struct member *other = workers->members; member->output && other < member; other++)
        if (other->output == member->output &&
            (other->state == MEMBER_WORKING || other->has_confirmed))
            return other;
    return NULL;
}

void workers_free(struct workers *workers)
{
    for (size_t i = 0; i < workers->count; i++)
        buffer_free(&workers->members[i].held);
    buffer_free(&workers->storage);
}

int member_hold(struct member *member, uint64_t index, struct error *error)
{
    if (buffer_reserve(&member->held, (member->held_count + 1) * sizeof index, error) < 0)
        return -1;
    ((uint64_t *)member->held.data)[member->held_count++] = index;
    return 0;
}

size_t workers_count(const struct workers *workers, enum member_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < workers->count; i++)
        count += workers->members[i].state == state;
    return count;
}

static bool has_lost_timeslices(const struct member *member)
{
    return member->state == MEMBER_LOST && member->held_count > 0;
}

bool workers_lost_timeslices(const struct workers *workers)
{
    for (size_t i = 0; i < workers->count; i++)
        if (has_lost_timeslices(&workers->members[i]))
            return true;
    return false;
}

static void list_held(FILE *text, const struct member *member)
{
    const uint64_t *held = member->held.data;
    for (size_t first = 0, last = 0; first < member->held_count; first = ++last) {
        while (last + 1 < member->held_count && held[last + 1] == held[last] + 1)
            last++;
        fprintf(text, "%s%" PRIu64, first ? ", " : "", held[first]);
        if (last > first)
            fprintf(text, "%s%" PRIu64, last > first + 1 ? " to " : ", ", held[last]);
    }
}

int workers_report_loss(const struct workers *workers, const uint64_t *rest, struct error *error)
{
    /* A list that is too long loses its end. */
    char list[sizeof error->message - 64] = "";
    FILE *text = fmemopen(list, sizeof list - 1, "w");
    if (!text)
        return error_no_memory(error);
    const char *separator = "";
    for (size_t i = 0; i < workers->count; i++) {
        const struct member *member = &workers->members[i];
        if (!has_lost_timeslices(member))
            continue;
        fprintf(text, "%stimeslice%s ", separator, text_plural(member->held_count));
        list_held(text, member);
        fprintf(text, " of %s", member->name);
        separator = "; ";
    }
    if (rest)
        fprintf(text, "%sall from timeslice %" PRIu64 " on, as no worker is left", separator,
                *rest);
    fclose(text);
    size_t lost = workers_count(workers, MEMBER_LOST);
    if (lost == 0) {
        error_set(error, ERROR_TRY_AGAIN, "missing: %s", list);
        return error_remedy(error, "if they left because of --limit, give that to the sampler");
    }
    error_set(error, ERROR_TRY_AGAIN, "lost %zu worker%s; missing: %s%s", lost, text_plural(lost),
              list, list[sizeof list - 3] ? " ..." : "");
    return error_remedy(error, "see the workers' messages, and share the archive again");
}
