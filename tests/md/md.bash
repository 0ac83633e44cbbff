# What the tests of lj-md share.

load ../unpack/unpack_helpers

# md ARGUMENT...: runs on one thread, as the machine is shared, and does not wait for the disk.
md() {
    lj-md run --threads 1 --no-sync "$@"
}

# 108 particles in a box of 5.13.
small() {
    md --particles 108 --density 0.8 --cutoff 2.5 "$@"
}

# near FOUND EXPECTED TOLERANCE
near() {
    jq -en "($1) - ($2) | fabs <= $3" >/dev/null && return
    printf '%s is not within %s of %s\n' "$1" "$3" "$2" >&2
    return 1
}

# over_column FILE.csv NAME FILTER: gives the column to a jq filter, as a list.
over_column() {
    jq -Rn --arg name "$2" '(input | split(",") | index($name)) as $at |
        [inputs | split(",")[$at] | tonumber] | '"$3" "$1"
}

# widest_gap FILE.csv NAME: how far a column moves from its first value.
widest_gap() {
    # shellcheck disable=SC2016
    over_column "$1" "$2" '.[0] as $first | map(. - $first | fabs) | max'
}
