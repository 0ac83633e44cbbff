#!/usr/bin/env bats
# The averages of a run, and their errors.

load md

@test "the means leave out the start, and have errors" {
    run -0 small --steps 12000 --thermo-every 20 --thermo log.csv --summary summary.json
    [[ $output =~ means\ from\ step\ [0-9,]+\ on.*temperature\ 1\.[12][0-9]*\ \+-\ 0\.0 ]]
    jq -e '.equilibrated and .mean_from_step >= 6000 and .mean_error.pressure > 0' summary.json
    near "$(jq .mean.potential summary.json)" \
        "$(over_column log.csv potential ".[-$(jq .mean_rows summary.json):] | add / length")" 1e-12
    near "$(jq .mean.temperature summary.json)" 1.2 "$(jq '4 * .mean_error.temperature' summary.json)"
}

@test "no means are printed while the thermostat swings from the lattice, unless they are asked for" {
    run -0 md --particles 500 --density 0.8 --steps 1000 --summary summary.json
    contains "$output" 'no averages: the thermostat still swings'
    prints 'false false' jq -r '"\(.equilibrated) \(.converged)"' summary.json
    run -0 small --steps 1000 --equilibration 250 --summary summary.json
    contains "$output" 'means from step 300 on' 'these 8 rows are too few'
    fails 64 'the equilibration is longer' small --steps 10 --equilibration 11
}

@test "a log of few rows gives no error" {
    run -0 small --steps 10 --ensemble nve --summary summary.json
    contains "$output" 'no averages: the log has too few rows'
    prints null jq .mean_error.potential summary.json
}

@test "the averages after a restart are those of an unbroken run" {
    local keys='{mean, mean_error, mean_from_step, converged}'
    small --steps 333 --thermo-every 5 --checkpoint saved
    small --steps 999 --thermo-every 5 --checkpoint saved --summary resumed.json
    small --steps 999 --thermo-every 5 --summary whole.json
    prints 333 jq .first_step resumed.json
    prints "$(jq "$keys" whole.json)" jq "$keys" resumed.json
}
