# What the tests of track-rotate share.

load ../unpack/unpack_helpers

# tracks ROWS [SEED]: prints rows of "phi theta x y z".
tracks() {
    awk -v rows="$1" -v seed="${2-1}" 'BEGIN {
        srand(seed)
        while (rows-- > 0)
            printf "%.6f %.6f %.3f %.3f %.3f\n", 6.28 * rand(), 3.14 * rand(), 900 * rand() - 450,
                900 * rand() - 450, 900 * rand() - 450
    }'
}

rotate() {
    track-rotate --no-sync "$@"
}

# close_to FILE FILE: whether each row agrees with the other file's to 1e-14 of its length.
close_to() {
    paste -d ' ' "$1" "$2" | awk '{
        distance = size = 0
        for (i = 1; i <= NF / 2; i++) {
            distance += ($i - $(i + NF / 2)) ^ 2
            size += $i ^ 2
        }
        if ((NF != 6 && NF != 18) || !(distance <= 1e-28 * size))
            bad = "line " NR ": " $0
    } END { if (bad || !NR) { print bad; exit 1 } }'
}

# refuses CODE 'PART OF THE MESSAGE' ARGUMENT...
refuses() {
    local code=0 said
    said=$(rotate "${@:3}" 2>&1 >/dev/null) || code=$?
    contains "exit $code: $said" "exit $1: " "$2"
}
