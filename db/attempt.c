#include "db/attempt.h"

#include <stdlib.h>
#include <string.h>

const char *const state_names[STATE_COUNT] = {
    [STATE_PENDING] = "pending",   [STATE_QUEUED] = "queued", [STATE_RUNNING] = "running",
    [STATE_DONE] = "done",         [STATE_FAILED] = "failed", [STATE_CANCELLED] = "cancelled",
    [STATE_EXCLUDED] = "excluded",
};

#define DESCRIBE(name, type) {#name, type, offsetof(struct attempt, name)},
const struct attempt_field attempt_fields[ATTEMPT_FIELD_COUNT] = {ATTEMPT_FIELDS(DESCRIBE)};

struct attempt attempt_new(int64_t position, int64_t number)
{
    struct attempt attempt = {.state = STATE_QUEUED};
    for (size_t i = 0; i < ATTEMPT_FIELD_COUNT; i++)
        if (attempt_fields[i].type <= FIELD_TIME)
            attempt_set_number(&attempt, &attempt_fields[i], UNKNOWN);
    attempt.position = position;
    attempt.number = number;
    attempt.stage = STAGE_NONE;
    return attempt;
}

void attempt_free(struct attempt *attempt)
{
    free(attempt->message);
    free(attempt->timeslice_indices);
    free(attempt->extras);
    free(attempt->summary);
    attempt->message = attempt->timeslice_indices = attempt->extras = attempt->summary = NULL;
}

int64_t attempt_number(const struct attempt *attempt, const struct attempt_field *field)
{
    int64_t number;
    memcpy(&number, (const char *)attempt + field->offset, sizeof number);
    return number;
}

void attempt_set_number(struct attempt *attempt, const struct attempt_field *field, int64_t number)
{
    memcpy((char *)attempt + field->offset, &number, sizeof number);
}

const char *attempt_text(const struct attempt *attempt, const struct attempt_field *field)
{
    const char *place = (const char *)attempt + field->offset;
    if (field->type == FIELD_STATE)
        return state_names[attempt->state];
    if (field->type == FIELD_LABEL)
        return *place ? place : NULL;
    return *(char *const *)place;
}

static int set_state(struct attempt *attempt, const char *name)
{
    for (enum state state = STATE_QUEUED; name && state <= STATE_CANCELLED; state++) {
        if (strcmp(name, state_names[state]) == 0) {
            attempt->state = state;
            return 0;
        }
    }
    return -1;
}

int attempt_set_text(struct attempt *attempt, const struct attempt_field *field, const char *text)
{
    char *place = (char *)attempt + field->offset;
    if (field->type == FIELD_STATE)
        return set_state(attempt, text);
    if (field->type == FIELD_LABEL) {
        label_set(place, text);
        return 0;
    }
    char **owned = (char **)place;
    free(*owned);
    *owned = text ? strdup(text) : NULL;
    return text && !*owned ? -1 : 0;
}

void label_set(char label[LABEL_SIZE], const char *text)
{
    size_t length = 0;
    for (; text && text[length] && length < LABEL_SIZE - 1; length++)
        label[length] = (char)((unsigned char)text[length] < 0x80 ? text[length] : '?');
    label[length] = '\0';
}
