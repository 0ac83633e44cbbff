#!/usr/bin/env bats
# cbmunpack info on archives. The real ones belong to other projects and are not kept here:
# CBM_REAL_ARCHIVES names a folder that has them.

load unpack_helpers

need_real_archives() {
    real=${CBM_REAL_ARCHIVES:-$ROOT/../shared/public/archives}
    [[ -d $real ]] || skip "no folder of real archives"
}

# describe FILE FILTER
describe() {
    cbmunpack info "$1" --json >info.json && json info.json "$2"
}

@test "info counts the timeslices, and the microslices and bytes of each system" {
    for option in --no-sync --compress; do
        synth a.tsa $option
        prints "4 8 8 0 3" describe a.tsa \
            '"\(.timeslices) \(.fewest_components) \(.most_components) \(.first_index) \(.last_index)"'
        prints "$(json a.tsa.json '.verbatim | "5 \(.microslices) \(.bytes)"')" describe a.tsa \
            '.links | map(select(.system == "STS"))
            | "\(length) \(map(.microslices) | add) \(map(.bytes) | add)"'
    done
    prints zstd describe a.tsa .compression
}

@test "info shows a table with the links" {
    run -0 cbmunpack info "$DATA/era2022_boost17.tsa"
    contains "$output" "timeslice archive" 2022-06- 0x1002 0x1006 STS TOF
}

@test "info shows the whole part of a cut-off archive, and fails" {
    run -65 --separate-stderr cbmunpack info "$DATA/truncated.tsa" --json
    echo "$output" >info.json
    prints 2 json info.json .timeslices
    contains "$(json info.json .error)" "cut off"
}

@test "info reads real timeslice archives" {
    need_real_archives
    # Archive and timeslice version, timeslices, components, microslices, bytes, system and format.
    while read -r name expected; do
        prints "10 $expected" describe "$real/$name" '[.boost_version, .archive_version,
            .record_version, .timeslices, .fewest_components, .most_components, .microslices,
            .bytes, (.links | map([.sys_id, .sys_ver]) | unique | flatten[])] | join(" ")'
    done <<END
empty.tsa 0 0 4 4 4 128 2048 $((0x60)) 1
pattern.tsa 0 0 4 4 4 128 261224 $((0xF0)) 1
flesnet_spadic_00.tsa 0 0 1 1 1 102 4032 $((0xBC)) $((0xFD))
example1.tsa 0 1 2 2 2 6 16 $((0xFF)) 1
stsxdata.tsa 0 1 100 1 1 10100 1635112 $((0x10)) 3
END
}

@test "info reads real microslice archives" {
    need_real_archives
    filter='[.kind, .archive_version, .microslices, .bytes, .links[0].sys_id, .links[0].sys_ver]
        | join(" ")'
    prints "microslice archive 1 2 8 $((0xFF)) 1" describe "$real/example1.msa" "$filter"
    prints "microslice archive 1 4 39936 $((0xF0)) $((0x81))" describe "$real/example2.msa" "$filter"
}

@test "real archives are whole, and give no digis" {
    need_real_archives
    cbmunpack verify "$real"/*.[tm]sa
    unpack "$real"/{empty,pattern,flesnet_spadic_00,example1}.tsa --summary summary.json
    prints '11 0 0 0' counters summary.json
    fails 65 "format 0x03" unpack "$real/stsxdata.tsa" --summary summary.json
    prints 100 json summary.json .skipped_components
}
