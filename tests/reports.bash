# Looks at reports: their numbers, and their pages in headless Chromium.

without_maps() {
    tr '"' '\n' | awk 'last == "map" { $0 = ":null," } { printf "%s%s", (NR > 1 ? "\"" : ""), $0; last = $0 }'
}

need_browser() {
    local browser
    browser=$(command -v chromium) || skip "chromium is not installed"
    [[ $browser != /snap/* ]] || skip "chromium is a snap, which cannot read the tests' files"
}

# open_page PAGE [ANCHOR]: leaves the drawn document, without its scripts, in PAGE.dom, and its text
# in PAGE.text. Fails if the page logs anything: an error, or a request that its policy has refused.
open_page() {
    local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --enable-logging=stderr
        --user-data-dir="$(mktemp -d -p "$BATS_TEST_TMPDIR")")
    ((EUID != 0)) || options+=(--no-sandbox)
    chromium "${options[@]}" --dump-dom "file://$PWD/$1#${2-}" 2>"$1.log" 3>&- |
        perl -0777 -pe 's|<script.*?</script>||gs' >"$1.dom"
    ! grep CONSOLE "$1.log" >&2 || return
    grep -q '<body data-drawn="yes">' "$1.dom" || return
    ! grep -E -o '(src|href)="[^#d][^"]*"' "$1.dom" >&2 || return
    sed -z 's/.*<body[^>]*>//; s/<[^>]*>/ /g; s/  */ /g' "$1.dom" >"$1.text"
    ! grep -E -o '.{0,40}(NaN|undefined|Infinity|\[object).{0,40}' <(sed 's/"data:[^"]*"//g' "$1.dom") >&2
}

# point_at_everything PAGE: adds a script that moves the pointer over each plot, and prints the tips.
point_at_everything() {
    cat >>"$1" <<'END'
<script>
const tips = [...document.querySelectorAll('svg[role=img]')].slice(0, 12).flatMap(plot => {
  const box = plot.getBoundingClientRect();
  return [0, 0.03, 0.19, 0.41, 0.8, 0.98].flatMap(x => [0.03, 0.41, 0.75].map(y => {
    plot.dispatchEvent(new MouseEvent('mousemove', {clientX: box.x + x * box.width, clientY: box.y + y * box.height}));
    return document.getElementById('tip').textContent;
  }));
});
document.body.append(`Tips: ${tips.join(' ')}`);
</script>
END
}

# page_shows PAGE TEXT...: whether the opened page has each text, with blanks between its elements.
page_shows() {
    local text
    for text in "${@:2}"; do
        grep -q -F -- "$text" "$1.text" && continue
        printf 'the page lacks: %s\n%s\n' "$text" "$(head -c 4000 "$1.text")" >&2
        return 1
    done
}

# count_in PAGE PATTERN: how often the opened document has that.
count_in() {
    grep -o -- "$2" "$1.dom" | wc -l
}
