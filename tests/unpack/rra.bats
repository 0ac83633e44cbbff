#!/usr/bin/env bats
# CbmRoot's .rra files. tests/unit/unpacker/rra_test.c cuts and damages them at every byte.

load unpack_helpers

BEAM_SHA256=f9f7379c42bf2e9100c1d5b18710d48aba64d8b77f1109c3164c82a879c76dbe

# rra COMMAND ARGUMENT...: see rra_tool.py.
rra() {
    python3 -IS "$BATS_TEST_DIRNAME/rra_tool.py" "$@"
}

@test "both sample files read back to the expected digis" {
    for file in "$DATA"/beam{,.zstd}.rra; do
        prints "$BEAM_SHA256  -" sha256sum < <(cbmunpack dump "$file")
        run -0 cbmunpack verify "$file"
        contains "$output" "20,397 digis in 3 timeslices" "no checksum"
        cbmunpack info "$file" --json >info.json
        prints "rra 20397 13 1655500000 node8 mcbm" json info.json \
            '[.container, .digis, .modules, .created, .host, .user] | join(" ")'
    done
}

@test "those digis are written as in the samples, but for date, host and user" {
    cbmunpack merge "$DATA/beam.rra" -o beam.h5 --no-sync
    cbmunpack merge beam.h5 -o plain.rra --no-sync
    cbmunpack merge beam.h5 -o zstd.rra --no-sync --compress
    cmp -n 53 plain.rra "$DATA/beam.rra"
    cmp -n 53 zstd.rra "$DATA/beam.zstd.rra"
    rra records "$DATA/beam.rra" >expected
    rra records plain.rra | cmp - expected
    rra records zstd.rra >records.zst
    zstd --decompress --stdout records.zst | cmp - expected
    contains "$(zstd --list -v records.zst)" "Zstandard Frames: 1" XXH64
}

@test "unpack gives the same digis in .rra as in the other formats, with and without zstd" {
    synth a.tsa
    unpack a.tsa -o a.h5
    unpack a.tsa -o plain.rra --threads 3
    unpack a.tsa -o zstd.rra --threads 3 --compress
    prints "The same $(json a.tsa.json .digis) digis in 4 timeslices." \
        tail -1 < <(cbmunpack diff a.h5 plain.rra | tr -d ,)
    rra records zstd.rra | zstd --decompress | cmp - <(rra records plain.rra)
    for name in no_components no_timeslices time_limits; do
        unpack "$DATA/$name.tsa" -o out.csv
        for option in --no-sync --compress; do
            unpack "$DATA/$name.tsa" -o out.rra $option
            cbmunpack dump out.rra | cmp - out.csv
        done
    done
}

@test "the class of the digis is announced before the first digi of the file" {
    rra make expected.rra late
    cbmunpack merge expected.rra -o ours.rra --no-sync
    cmp <(rra records ours.rra) <(rra records expected.rra)
    prints $'timeslice,time,address,channel,adc\n8,1236,0x10018012,1036,1\n8,2147483647,0x101ffff2,2047,31' \
        cbmunpack dump ours.rra
}

@test "dump skips other lists, whatever they hold, and verify reads them" {
    rra make late.rra late
    rra make others.rra others
    cmp <(cbmunpack dump others.rra) <(cbmunpack dump late.rra)
    fails 65 "BMON digis have an impossible value" cbmunpack verify others.rra
}

@test "a file with TOF hits or tracks is refused, and told apart from a damaged one" {
    for field in '12:TOF hits' '14:tracks'; do
        rra make full.rra "${field%:*}"
        fails 65 "holds 3 ${field#*:}" cbmunpack dump full.rra
        contains "$output" full.rra "record 0" "store only digis"
    done
}

@test "a cut-off file is refused with its place, by every command" {
    head -c 100000 "$DATA/beam.rra" >cut.rra
    for command in dump info verify "diff $DATA/beam.rra" "merge -o out.h5"; do
        # shellcheck disable=SC2086 # a command and its options
        fails 65 "cut.rra: cut off in record 1, at byte 100,000" cbmunpack $command cut.rra
    done
    prints cut.rra names_in .
}

@test "the header records the rules and the checksums" {
    unpack "$DATA/era2026_flags.tsa" --rules production --mask "$DATA/params/mask.par" -o out.h5
    unpack "$DATA/era2026_flags.tsa" --rules production --mask "$DATA/params/mask.par" -o out.rra
    cbmunpack info out.h5 --json >h5.json
    cbmunpack info out.rra --json >rra.json
    [[ $(json h5.json .mask_checksum) =~ ^[0-9a-f]{16}$ ]]
    prints "production $(json h5.json .mask_checksum)" json rra.json '"\(.rules) \(.mask_checksum)"'
}

@test "settings and records of a later version are refused" {
    unpack "$DATA/era2026_flags.tsa" -o out.rra
    LC_ALL=C sed '0,/"format_version":1/s//"format_version":2/' out.rra >later.rra
    fails 65 "its format version is 2, and the newest known is 1" cbmunpack dump later.rra
    contains "$output" "use a newer cbmunpack"
    cp --no-preserve=mode "$DATA/beam.rra" later.rra
    flip_byte later.rra 87
    fails 65 "the record has version 85, and the newest known is 0" cbmunpack dump later.rra
    contains "$output" "use a newer cbmunpack"
}

@test "an address that the format cannot hold is refused" {
    printf '%s\n' timeslice,time,address,channel,adc 0,1,0x10008002,2,3 0,1,0x10208002,2,3 >in.csv
    fails 65 0x10208002 cbmunpack merge in.csv -o out.rra
    prints in.csv names_in .
}

@test "an .rra file can be replaced, but is no input for unpack" {
    unpack "$DATA/era2026_flags.tsa" -o out.rra
    unpack "$DATA/era2026_flags.tsa" -o out.rra
    fails 65 "reconstruction results" unpack out.rra
    fails 64 "another kind" unpack "$DATA/era2026_flags.tsa" --summary out.rra
}
