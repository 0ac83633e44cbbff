#include "node/firewall.h"

#include "node/library.h"

#include <inttypes.h>
#include <nftables/libnftables.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TABLE "table inet cbm_job_%" PRIu32
/* Adding it first makes the deletion succeed whether or not the table is there. */
#define REMOVAL "add " TABLE "\ndelete " TABLE "\n"
#define REJECT " reject with icmpx type admin-prohibited\n"

static int run(const char *commands, struct error *error)
{
    __typeof__(nft_ctx_new) *new_context;
    __typeof__(nft_ctx_free) *free_context;
    __typeof__(nft_ctx_buffer_error) *keep_errors;
    __typeof__(nft_ctx_get_error_buffer) *get_errors;
    __typeof__(nft_run_cmd_from_buffer) *run_commands;
    const struct library_function functions[] = {
        {"nft_ctx_new", &new_context},
        {"nft_ctx_free", &free_context},
        {"nft_ctx_buffer_error", &keep_errors},
        {"nft_ctx_get_error_buffer", &get_errors},
        {"nft_run_cmd_from_buffer", &run_commands},
        {0},
    };
    if (library_load("libnftables.so.1", functions, error) < 0)
        return error_prefix(error, "firewall");
    struct nft_ctx *context = new_context(NFT_CTX_DEFAULT);
    if (!context)
        return error_no_memory(error);
    keep_errors(context);
    int status = 0;
    if (run_commands(context, commands) != 0) {
        const char *text = get_errors(context);
        status =
            error_set(error, ERROR_UNAVAILABLE, "firewall: %.*s", (int)strcspn(text, "\n"), text);
    }
    free_context(context);
    return status;
}

static void print_set(FILE *out, bool version_6, const struct board_set *boards,
                      const struct inventory *inventory)
{
    fprintf(out, "set v%d {\ntype ipv%d_addr\n", version_6 ? 6 : 4, version_6 ? 6 : 4);
    size_t count = 0;
    for (size_t i = 0; i < inventory->board_count; i++) {
        const char *address = inventory->boards[i].address;
        if (boards->has[i] && *address && (strchr(address, ':') != NULL) == version_6)
            fprintf(out, "%s%s", count++ ? ", " : "elements = { ", address);
    }
    fputs(count ? " }\n}\n" : "}\n", out);
}

int firewall_reserve(uint32_t job_id, uid_t uid, const struct board_set *boards,
                     const struct inventory *inventory, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(error);
    fprintf(out, REMOVAL TABLE " {\n", job_id, job_id, job_id);
    print_set(out, false, boards, inventory);
    print_set(out, true, boards, inventory);
    /* "skuid != UID" would let pass what has no socket. Neighbour discovery has none of the user's,
     * and IPv6 needs it. Forwarded packets come from containers and other hosts. */
    fprintf(out,
            "chain boards {\nip daddr @v4" REJECT "ip6 daddr @v6" REJECT "}\n"
            "chain output {\ntype filter hook output priority 0\nmeta skuid %u accept\n"
            "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept\njump boards\n}\n"
            "chain forward {\ntype filter hook forward priority 0\njump boards\n}\n}\n",
            (unsigned)uid);
    int status = fclose(out) == 0 ? run(text, error) : error_no_memory(error);
    free(text);
    return status;
}

int firewall_release(uint32_t job_id, struct error *error)
{
    char text[128];
    snprintf(text, sizeof text, REMOVAL, job_id, job_id);
    return run(text, error);
}
