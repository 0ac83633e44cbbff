#!/usr/bin/env bats
# The manual's links lead somewhere, and every page can be found.

bats_require_minimum_version 1.5.0

setup() { cd "$BATS_TEST_DIRNAME/../.." || return; }

# prose PAGE: the page without its code blocks.
prose() { awk '/^```/ { inside = !inside; next } !inside' "$1"; }

# anchors PAGE: those of its headings, as GitHub makes them.
anchors() {
    prose "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

# broken_links PAGE...: prints each relative link whose file or heading does not exist.
broken_links() {
    local page link file
    for page; do
        while read -r link; do
            file=${page%/*}/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            if [[ ! -e $file || ($link == *'#'* && $'\n'$(anchors "$file")$'\n' != *$'\n'"${link#*#}"$'\n'*) ]]; then
                echo "$page: $link"
            fi
        done < <(prose "$page" | grep -oP '\]\(\K(?!https?:)[^)]+')
    done
}

@test "the link check finds a missing page and a missing heading" {
    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' '# The cbm.cfg file' '[a](#the-cbmcfg-file) [b](gone.md) [c](page.md#gone)' >page.md
    run -0 broken_links ./page.md
    [[ $output == $'./page.md: gone.md\n./page.md: page.md#gone' ]]
}

@test "every link in the manual leads to a file and a heading" {
    run -0 broken_links ./*.md docs/*.md docs/*/*.md tests/data/README.md
    echo "$output"
    [[ -z $output ]]
}

@test "the README lists every page" {
    for page in docs/*.md; do
        grep -qF "]($page)" README.md || { echo "$page" && false; }
    done
}
