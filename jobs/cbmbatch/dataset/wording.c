#include "jobs/cbmbatch/dataset/wording.h"

#include "common/text.h"
#include "jobs/cbmbatch/words.h"

#include <stdio.h>
#include <stdlib.h>

struct counted_inputs count_inputs(const struct dataset *dataset, size_t count)
{
    struct counted_inputs counted;
    snprintf(counted.text, sizeof counted.text, "%.40s %s%s", text_count(count).text,
             input_noun(dataset), text_plural(count));
    return counted;
}

struct typed_name typed_name(const struct dataset *dataset)
{
    struct words name = {0};
    if (dataset->naming == NAMED_BY_FOLDER)
        words_add(&name, dataset->directory);
    else if (dataset->is_mine)
        words_add(&name, dataset->name);
    else
        words_addf(&name, "%s/%s", dataset->owner, dataset->name);
    char *quoted = words_for_shell(&name);
    struct typed_name typed;
    snprintf(typed.text, sizeof typed.text, "%s", quoted ? quoted : dataset->name);
    free(quoted);
    words_free(&name);
    return typed;
}
