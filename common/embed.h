/* EMBED_TEXT(name, "path") defines `const char name[]` as the text of a file. The path starts at
 * the repository's root, and the folder's module.mk makes the object depend on it. */
#ifndef CBM_COMMON_EMBED_H
#define CBM_COMMON_EMBED_H

// clang-format off
#define EMBED_TEXT(name, path) \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" \
            ".incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-parentheses) */
// clang-format on

#endif
