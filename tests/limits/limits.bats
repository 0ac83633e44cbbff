#!/usr/bin/env bats
# Input past each documented limit is refused, under a cap on memory and CPU time. Most inputs here
# are endless, or claim far more than the cap.

load ../unpack/unpack_helpers
load limits

# refused CODE PART COMMAND...
refused() {
    fails "$1" "$2" capped "${@:3}"
}

# claiming COMPONENTS BYTES MICROSLICES: writes in.tsa, whose first STS component is a hole.
claiming() {
    {
        cat "$DATA/no_timeslices.tsa"
        number 5 0 && number 5 0 && number 8 0 && number 4 1 && number 4 "$1"
        number 5 0 && number 8 "$1" && number 4 0
        number 8 "$2" && number 8 0x20100000100301dd
    } >in.tsa
    truncate --size="+$(($2 - 8))" in.tsa
    {
        number 5 0 && number 8 "$1" && number 4 0 && number 5 0
        number 8 0 && number 8 0 && number 8 "$2" && number 8 "$3"
    } >>in.tsa
}

# readout MODULES LINKS
readout() {
    printf '%s\n' 'numAsicsPerFeb: 8' 'elinks: [{toFeb: 0, toAsicFebA: 0, toAsicFebB: 0}]' modules:
    seq -f '  - {address: %.0f, type: 0}' 268435457 $((268435456 + $1))
    local none='[[-1, -1, -1, -1, -1]]'
    echo components:
    seq -f "  - {equipmentId: %.0f, feb2module: $none, feb2moduleSide: $none, febIsPulser: [[n, n, n, n, n]]}" "$2"
}

@test "limits: archives" {
    local unpack=(cbmunpack unpack --readout mcbm2022 --backend cpu)
    claiming 65537 32 1
    refused 65 'components are above the limit of 65,536' "${unpack[@]}" in.tsa
    claiming 1 $((1 << 30)) 4194305
    refused 65 'more microslices than the limit of 4,194,304' "${unpack[@]}" in.tsa
    claiming 1 $(((8 << 30) + 4)) 1
    refused 65 limit "${unpack[@]}" in.tsa
    refused 65 limit "${unpack[@]}" <(cat in.tsa)
    claiming 1 $((8 << 30)) 1
    refused 65 'cut off' "${unpack[@]}" <(head -c 1000 in.tsa)
    refused 65 'host name of 4,097 bytes is above the limit' "${unpack[@]}" \
        <(head -c 57 in.tsa && number 8 4097 && yes)
    refused 64 'to 4096' cbmunpack serve in.tsa --share 'tcp://127.0.0.1:*' --workers 4097
}

@test "limits: digi files and histogram files" {
    { echo timeslice,time,address,channel,adc && seq -f '0,0,%.0f,0,0' 268435456 268451840; } >many.csv
    refused 65 'more than 16384 module addresses' cbmunpack verify many.csv
    head -n 2 many.csv >long.csv
    truncate --size=10G long.csv
    refused 65 'line 3: a zero byte' cbmunpack verify long.csv
    cp "$DATA/samples/v1.hist" large.hist
    truncate --size=$(((1 << 30) + 1)) large.hist
    refused 65 'no histogram file is larger' cbmunpack report large.hist --json
}

@test "limits: parameter files and set-up files" {
    local check=(cbmunpack unpack --check)
    local production=("${check[@]}" --readout mcbm2022 --rules production)
    refused 65 'larger than the limit of 134,217,728' "${production[@]}" --mask <(yes)
    refused 78 'larger than the limit of 131,072' "${check[@]}" --setup <(yes '#')
    refused 65 'to 1000000' "${production[@]}" --asic-offsets <(echo 1000001)
    refused 65 'to 1000000' "${production[@]}" --walk <(echo "10008002 0 1000001 $(seq -s ' ' 30)")
    refused 65 'modules has more than 16384' "${check[@]}" --readout <(readout 16385 1)
    refused 65 'components has more than 8192' "${check[@]}" --readout <(readout 1 8193)
    refused 65 'more than 32768 FEBs' "${check[@]}" --readout <(readout 1 6554)
    refused 65 anchors "${check[@]}" --readout <(echo a: && seq -f '  - &a%.0f 1' 65537)
    refused 65 'more than 32 levels' "${check[@]}" --readout <(yes '[' | head -n 1000000)
    refused 65 'more than 10,000,000 values' "${check[@]}" --readout \
        <(echo "a: &a [$(seq -s , 9999)]" && echo b: && yes '  - *a' | head -n 100000)
}

@test "sections that overlap are found among the most that a set-up file holds" {
    {
        echo 'runs = ('
        seq 5000 -1 1 | sed 's/.*/{first=&;last=&},/'
        echo '{first=5000});'
    } >in.cfg
    refused 78 'in.cfg:5002: this section shares runs with the one in line 2' \
        cbmunpack unpack --check --setup in.cfg --run 1
}

@test "limits: the inventory" {
    local licenses=(cbmbatch licenses --generate --inventory hardware.cfg)
    local node='nodes = ({ name = "n"; slots = 1; });'
    echo 'nodes = ({ name = "n[0-999999999]"; slots = 1; });' >hardware.cfg
    refused 78 'more than 20000' "${licenses[@]}"
    echo 'nodes = ({ name = "n"; slots = 1; gpus = 65; });' >hardware.cfg
    refused 78 'to 64' "${licenses[@]}"
    echo "$node"' boards = ({ name = "b[0-99999][0-99999]"; node = "n"; });' >hardware.cfg
    refused 78 'more than 20000' "${licenses[@]}"
    echo "$node"' boards = ({ name = "a[1-9999]"; node = "n"; },
        { name = "b[1-9999]"; node = "n"; neighbours = "a[1-9999]"; });' >hardware.cfg
    refused 78 'more than 1000000 pairs' "${licenses[@]}"
    truncate --size=10G hardware.cfg
    refused 78 'a zero byte' "${licenses[@]}"
    yes '# a comment' | head -c 2M >hardware.cfg
    refused 78 'larger than the limit of 1,048,576 bytes' "${licenses[@]}"
}

@test "limits: track-rotate" {
    refused 65 '65,536' track-rotate --backend cpu <(yes 1 | tr -d '\n')
    refused 65 'text, and no row' track-rotate --backend cpu <(yes 'A title')
}

@test "limits: lj-md" {
    refused 64 particles lj-md run --backend cpu --particles 50000001 --density 0.8
    refused 64 '10,000,000 rows' lj-md run --backend cpu --particles 500 --density 0.8 --steps 1e12
    refused 65 'more than 50,000,000 particles' lj-md energy <(printf '%s\n' '9 9 9' 50000001)
    refused 64 density lj-md run --backend cpu --particles 500 --density 2.1
    refused 65 'from 1 to 100000 diameters' lj-md energy <(printf '%s\n' '9 9 100001' 2)
    refused 65 'more than 1e+09 diameters' lj-md energy <(printf '%s\n' '9 9 9' 2 '1 0 0 1.1e9')
    refused 65 '65,536' lj-md energy <(yes 1 | tr -d '\n')
    refused 65 'neither extended XYZ' lj-md energy <(yes 'A title')
}

@test "limits: the sandbox" {
    refused 64 'at most 400 bytes' cbm-sandbox up "$PWD/$(printf '%0200d/%0200d' 0 0)"
}

@test "a wrong number of particles costs no memory" {
    refused 65 'ends before particle 2 of 50000000' \
        lj-md energy <(printf '%s\n' '9 9 9' 50000000 '1 0 0 0')
    refused 65 'ends before particle 2 of 50000000' \
        lj-md energy <(printf '%s\n' 50000000 'Lattice="9 0 0 0 9 0 0 0 9"' 'Ar 0 0 0')
}
