# What the tests of clusters and hits share.

load parameters_helpers

export HITS=$DATA/hits
export HIT_FINDER=$HITS/setup/mcbm2025_02/StsHitfinder.yaml

# find_hits ARCHIVE OPTION...: on an archive of tests/data/hits.
find_hits() {
    cbmunpack unpack "$HITS/$1" --parameters "$HITS/setup" --run 3400 --hits --no-sync "${@:2}"
}

# make_tracks FOLDER OPTION...: leaves a.tsa, true.csv and parameters/ there.
make_tracks() {
    export TRACKS=$1
    synth "$1/a.tsa" --write-parameters "$1/parameters" --true-hits "$1/true.csv" "${@:2}"
}

# track_hits OPTION...
track_hits() {
    cbmunpack unpack "$TRACKS/a.tsa" --parameters "$TRACKS/parameters" --run 2391 --hits \
        --no-sync "$@"
}

# same_dumps FILE FILE TABLE...
same_dumps() {
    local table
    for table in "${@:3}"; do
        cbmunpack dump "$1" --detector "$table" >one.csv
        cbmunpack dump "$2" --detector "$table" | cmp - one.csv
        (($(wc -l <one.csv) > 1))
    done
}
