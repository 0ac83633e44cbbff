# Messages and the exit codes of sysexits.h.
# shellcheck disable=SC2034 # the other parts use the codes

readonly EX_USAGE=64 EX_NOINPUT=66 EX_UNAVAILABLE=69 EX_CANTCREAT=73 EX_TEMPFAIL=75 EX_NOPERM=77

say() {
    printf 'cbm-sandbox: %s\n' "$@" >&2
}

# fail CODE LINE...
fail() {
    say "${@:2}"
    exit "$1"
}
