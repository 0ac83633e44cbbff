#!/usr/bin/env bats
# lj-md run: its physics, its job files, its outputs and its errors.

load md

@test "with --shift, NVE keeps the energy to 1e-4 per particle over 10,000 steps of 0.002" {
    md --particles 256 --density 0.8 --steps 1000 --trajectory liquid.xyz
    md --start liquid.xyz --ensemble nve --shift --dt 0.002 --steps 10000 --thermo log.csv
    prints 101 over_column log.csv total length
    near "$(over_column log.csv total '(.[-10:] | add) / 10 - (.[:10] | add) / 10')" 0 1e-4
    near "$(over_column log.csv total '.[-1] - .[0]')" 0 1e-4
}

@test "NVT holds the temperature, and conserves the energy with the thermostat's" {
    small --shift --temperature 1.5 --tau 0.1 --dt 0.002 --steps 4000 --thermo log.csv \
        --thermo-every 5 --summary summary.json
    near "$(jq .mean.temperature summary.json)" 1.5 0.02
    near "$(widest_gap log.csv conserved)" 0 0.005
    run ! near "$(widest_gap log.csv total)" 0 0.5
}

@test "a random start has no overlap, no momentum and the temperature; the seed decides it" {
    start() {
        md --particles 300 --packing-fraction 0.2 --temperature 2 --steps 0 "$@"
    }
    start --seed 5 --trajectory a.xyz --summary summary.json
    start --seed 5 --trajectory b.xyz
    start --seed 6 --trajectory c.xyz
    cmp a.xyz b.xyz
    run ! cmp -s a.xyz c.xyz
    near "$(jq .last.temperature summary.json)" 2 1e-12
    near "$(awk 'NR > 2 { sum += $5 + $6 + $7 } END { print sum }' a.xyz)" 0 1e-10
    near "$(sed -n '2s/Lattice="\([^ ]*\).*/\1/p' a.xyz)" '300 * (-1 | acos) / 6 / 0.2 | cbrt' 1e-12
    near "$(lj-md energy a.xyz --cutoff 1 --json | jq .potential)" 0 0
}

@test "a dense start with any number of particles runs" {
    for particles in 109 129 217 257; do
        md --particles $particles --density 0.95 --cutoff 2.4 --steps 20
    done
}

@test "the log and the trajectory hold each interval and the last step" {
    small --steps 25 --thermo log.csv --thermo-every 10 --trajectory-every 20 --summary summary.json
    prints step,time,temperature,potential,kinetic,total,pressure,conserved head -n 1 log.csv
    prints '"0 0.05 0.1 0.125"' over_column log.csv time 'map(tostring) | join(" ")'
    prints 'step=0 step=20 step=25' xargs < <(grep -o 'step=[0-9]*' log.xyz)
    prints 330 wc -l <log.xyz
    prints 'log.csv log.xyz summary.json' names_in .
    prints '["cpu",25,108,true]' jq -c '[.backend, .steps, .particles, .steps_per_second > 0]' summary.json
    near "$(lj-md energy log.xyz --cutoff 2.5 --json | jq '.potential / 108')" \
        "$(over_column log.csv potential '.[-1]')" 1e-12
}

@test "a frame is a start, with its velocities" {
    small --ensemble nve --steps 40 --trajectory half.xyz
    md --start half.xyz --cutoff 2.5 --ensemble nve --steps 40 --summary second.json
    small --ensemble nve --steps 80 --backend reference --summary whole.json
    near "$(jq .last.pressure second.json)" "$(jq .last.pressure whole.json)" 1e-10
}

@test "momenta and masses, as ASE writes them, give the velocities" {
    printf '%s\n' 2 'Lattice="8 0 0 0 8 0 0 0 8" Properties=species:S:1:pos:R:3:masses:R:1:momenta:R:3' \
        'Ar 1 1 1 4.0 2 0 0' 'Ar 5 5 5 4.0 -2 0 0' >ase.xyz
    prints 0.125 jq .last.kinetic <(md --start ase.xyz --steps 0 --summary -)
}

@test "a cutoff of half the box is taken, however the side is rounded" {
    md --particles 270 --density 0.01 --cutoff 15 --steps 2
    fails 64 'more than half the box' md --particles 270 --density 0.01 --cutoff 15.000000001
}

@test "the log and the trajectory can go to streams, but not with a checkpoint" {
    small --steps 3 --thermo log.csv --trajectory frames.xyz
    small --steps 3 --thermo - --trajectory /dev/null | cmp - log.csv
    small --steps 3 --thermo /dev/null --trajectory /dev/stdout | cmp - frames.xyz
    fails 74 'No space left' small --steps 3 --thermo /dev/full
    fails 64 'must be files' small --trajectory - --checkpoint checkpoint
    fails 64 'must be files' small --checkpoint /dev/null
    prints 'frames.xyz log.csv' names_in .
}

@test "a job file gives what the options give, and the options win" {
    md --particles 108 --packing-fraction 0.4 --cutoff 2.5 --ensemble nve --shift --steps 30 \
        --temperature 2 --thermo expected.csv
    mkdir jobs
    printf '%s\r\n' '# hot' 'Particles = 108; packing_fraction = 0.4; cutoff: "2.5"' 'shift = true;' \
        'ensemble = "NVE"; steps = 3e1; temperature = 2; thermo = "found.csv"' >jobs/a.cfg
    md jobs/a.cfg
    cmp expected.csv jobs/found.csv
    md jobs/a.cfg --density 0.8 --steps 0 --summary summary.json
    prints 0 jq .steps summary.json
    near "$(jq .last.potential summary.json)" \
        "$(small --shift --steps 0 --summary - | jq .last.potential)" 0
}

@test "a bad job file is named with its line, by --check too, which writes nothing" {
    echo 'particles = 500; density = 0.5; thermo = "log.csv";' >good.cfg
    refused() {
        { cat good.cfg && echo "$1"; } >bad.cfg
        fails 78 "$2" md good.cfg bad.cfg --check
    }
    refused 'temprature = 1;' 'bad.cfg:2: unknown setting temprature'
    refused 'dt = -1;' 'bad.cfg:2: dt: needs a number from 1e-09 to 10'
    refused 'steps = 1.5;' 'bad.cfg:2: steps: needs a whole number'
    refused 'ensemble = nve;' 'bad.cfg:2: syntax error'
    refused 'Density = 0.4;' 'bad.cfg:2: density is set twice'
    refused 'temperature = [1, 2];' 'bad.cfg:2: temperature takes a single value'
    refused 'packing-fraction = 0.2;' 'bad.cfg: give only one of'
    refused 'cutoff = 5.1;' 'bad.cfg: the cutoff 5.1 is more than half the box'
    md good.cfg --check --checkpoint checkpoint --summary summary.json
    prints 'bad.cfg good.cfg' names_in .
    fails 66 'missing.cfg: cannot read' md missing.cfg
}

@test "bad options are refused before anything runs" {
    fails 64 'give one of density' md --particles 100
    fails 64 'give the number of particles' md --density 0.5
    fails 64 "not '0,5'" md --particles 500 --density 0,5
    fails 64 "--ensemble: takes nve or nvt, not 'npt'" small --ensemble npt
    fails 64 'nvt needs a temperature above 0' small --temperature 0
    fails 64 'the thermostat would blow up' small --tau 0.001
    fails 64 'more than 10,000,000 rows' small --steps 1e12
    fails 64 'the trajectory would replace the log' small --thermo out --trajectory ./out
    fails 73 'cannot create' small --steps 1e8 --thermo missing/log.csv
    fails 65 'of memory' md --particles 1e6 --density 1 --cutoff 49 --backend cpu
    prints '' names_in .
}

@test "a run that cannot start is refused before its particles are placed" {
    export CUDA_VISIBLE_DEVICES=
    for refusal in '65 auto' '69 cuda'; do
        run "-${refusal% *}" md --particles 5e6 --density 0.5 --cutoff 99 --backend "${refusal#* }" \
            --summary summary.json
        (($(jq .peak_memory_bytes summary.json) < 100000000))
    done
}

@test "a run that blows up stops with its step, and keeps the older outputs" {
    echo old | tee log.csv >frames.xyz
    for backend in reference cpu; do
        fails 65 'the run blew up at step ' small --dt 0.04 --backend $backend --thermo log.csv \
            --trajectory frames.xyz --checkpoint checkpoint --summary summary.json --force
        contains "$(jq -r '.cause, .remedy' summary.json)" damaged 'use a dt below 0.04'
    done
    prints $'old\nold' cat log.csv frames.xyz
    prints 'frames.xyz log.csv summary.json' names_in .
}

@test "without a GPU, cuda is unavailable and auto takes the CPU" {
    export CUDA_VISIBLE_DEVICES=
    fails 69 '--backend cuda' small --backend cuda --summary summary.json
    prints unavailable jq -r .cause summary.json
    # So much work that auto asks for a GPU; it blows up at once.
    fails 65 'blew up' md --particles 4000 --density 0.8 --steps 1e8 --dt 0.05 --summary summary.json
    prints '["cpu",null]' jq -c '[.backend, .device]' summary.json
}

@test "a terminal gets a progress bar" {
    script -qec 'lj-md run --particles 108 --density 0.8 --cutoff 2 --steps 10' typescript </dev/null
    grep -a '\[[#.]*\] .* %.*steps/s.* left' typescript
}
