# What the tests of the detectors after the STS share. They run each case on every backend.

load parameters_helpers

# gives DETECTOR TIME,ADDRESS,VALUE...: the digis of unpack_all, all in timeslice 0.
gives() {
    local backend
    for backend in "${BACKENDS[@]}"; do
        prints "$(printf '%s\n' "${@:2}" | sed '/./s/^/0,/')" \
            digis_of "$backend.h5" "$1" || { echo "on $backend" >&2 && return 1; }
    done
}

# digis_of FILE DETECTOR: the dump without its header.
digis_of() {
    cbmunpack dump "$1" --detector "$2" >dump.csv && tail -n +2 dump.csv
}

# refuses_edit DETECTOR FILE SED-SCRIPT MESSAGE: whether that readout file is refused after the edit.
refuses_edit() {
    sed -E "$3" "$2" >"bad.${2##*.}"
    fails 65 "$4" check --detectors "$1" "--$1-readout" "bad.${2##*.}"
}

# survives_rra DETECTOR: whether an .rra file gives the digis back, with and without --compress.
survives_rra() {
    synth a.tsa --detectors "$1" --write-parameters parameters
    local options=(a.tsa --parameters parameters --run 2391 --detectors "$1" --no-sync)
    cbmunpack unpack "${options[@]}" -o a.h5
    cbmunpack unpack "${options[@]}" -o a.rra
    cbmunpack unpack "${options[@]}" -o packed.rra --compress
    digis_of a.h5 "$1" >expected.csv
    prints "$(json a.tsa.json ".$1_digis")" wc -l <expected.csv
    digis_of a.rra "$1" | cmp - expected.csv
    digis_of packed.rra "$1" | cmp - expected.csv
}
