# What the checks of limits share.

capped() (
    ulimit -d 300000 -t 10
    OMP_NUM_THREADS=1 "$@"
)

# number BYTES VALUE: little-endian.
number() {
    local byte escapes=
    for ((byte = 0; byte < $1; byte++)); do
        printf -v escapes '%s\\x%02x' "$escapes" $(($2 >> 8 * byte & 255))
    done
    printf %b "$escapes"
}
