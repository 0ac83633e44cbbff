# What the tests of an installed copy share.

load ../unpack/unpack_helpers

# make_here ARGUMENT...: make in the checkout, with the build that is under test.
make_here() {
    make -s -C "$ROOT" BUILD="${BUILD:-$(realpath "$CBM_BIN/..")}" "$@"
}

files_in() {
    find "$1" -not -type d -printf '%P\n' | LC_ALL=C sort
}
