# How missing packages are found. Nothing here installs one.

load ../helpers

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
}

# Leaves pkg-config all libraries of the script's table, but for those that are named.
without_libraries() {
    local name
    export PKG_CONFIG_LIBDIR=$BATS_TEST_TMPDIR PKG_CONFIG_PATH=
    awk '$3 == "has_library" { print $4 }' scripts/install-packages | while read -r name; do
        [[ " $* " == *" $name "* ]] ||
            printf 'Name: %s\nDescription: none\nVersion: 1\n' "$name" >"$PKG_CONFIG_LIBDIR/$name.pc"
    done
}

@test "with everything in place the installer is silent" {
    prints '' scripts/install-packages --list build sandbox test
    run -0 scripts/install-packages build sandbox test
    [[ -z $output ]]
}

@test "only what is missing is listed, whoever provides the rest" {
    without_libraries libdeflate jansson
    prints 'libdeflate-dev libjansson-dev' scripts/install-packages --list build
}

@test "make names the missing library and the command, and compiles nothing" {
    without_libraries hdf5
    run -2 make BUILD="$BATS_TEST_TMPDIR/build"
    [[ $output == *"needs libhdf5-dev;"*"scripts/install-packages build"* ]]
    [[ ! -e $BATS_TEST_TMPDIR/build ]]
}

@test "make's command line can name another Slurm's headers" {
    unshare --mount true || skip "needs the right to make a mount namespace"
    [[ -d /usr/include/slurm ]] || skip "Slurm's headers are elsewhere already"
    cp -R /usr/include/slurm "$BATS_TEST_TMPDIR"
    make_without_slurm() {
        unshare --mount sh -c 'mount -t tmpfs none /usr/include/slurm && make --dry-run "$@"' sh \
            BUILD="$BATS_TEST_TMPDIR/build" "$@"
    }
    run -2 make_without_slurm
    [[ $output == *"needs libslurm-dev;"* ]]
    run -0 make_without_slurm CPPFLAGS="-isystem $BATS_TEST_TMPDIR"
}

@test "an unknown purpose is refused" {
    run -64 scripts/install-packages everything
    [[ $output == *"'everything'"* ]]
}

@test "CUDA's headers and runtime are found when nvcc is a wrapper outside its toolkit" {
    nvcc=$(command -v nvcc) || skip "there is no nvcc"
    mkdir "$BATS_TEST_TMPDIR/bin"
    printf '#!/bin/bash\nexec %q "$@"\n' "$nvcc" | install /dev/stdin "$BATS_TEST_TMPDIR/bin/nvcc"
    program=$BATS_TEST_TMPDIR/build/tests/gpu/fill_memory
    env -i PATH="$BATS_TEST_TMPDIR/bin:/usr/bin:/bin" \
        make -s -C "$BATS_TEST_DIRNAME/../.." BUILD="$BATS_TEST_TMPDIR/build" "$program"
    [[ -x $program ]]
}
