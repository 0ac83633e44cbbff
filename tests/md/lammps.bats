#!/usr/bin/env bats
# lj-md beside LAMMPS. `make test-lammps` installs that, and runs the long comparison too.

load md

# The start of all runs here.
make_start() {
    md --particles "$1" --density 0.8 --steps 0 --trajectory start.xyz
}

# lammps ENSEMBLE STEPS EVERY: writes lammps.csv, with lj-md's defaults and a single thermostat.
lammps() {
    awk -F '[ "]' 'NR == 1 { printf "start\n\n%d atoms\n1 atom types\n", $1 }
        NR == 2 { printf "0 %s xlo xhi\n0 %s ylo yhi\n0 %s zlo zhi\n\nAtoms\n\n", $2, $6, $10 }
        NR > 2 { print NR - 2, 1, $2, $3, $4; speeds = speeds "\n" NR - 2 " " $5 " " $6 " " $7 }
        END { print "\nVelocities\n" speeds }' start.xyz >start.data
    local fix=nve
    [[ $1 == nve ]] || fix='nvt temp 1.2 1.2 0.5 tchain 1'
    lmp -log none >screen <<END
units lj
read_data start.data
mass 1 1
pair_style lj/cut 3
pair_coeff 1 1 1 1
neigh_modify delay 0 every 1 check yes
fix 1 all $fix
thermo_style custom temp pe press
thermo_modify format float %.15g
thermo $3
run $2
END
    awk 'BEGIN { OFS = "," } /^Loop/ { on = 0 } on { print $1, $2, $3 }
        $1 == "Temp" { on = 1; print "temperature,potential,pressure" }' screen >lammps.csv
}

needs_lammps() {
    type -P lmp >/dev/null || skip "LAMMPS is not installed; run make test-lammps"
}

@test "200 steps end where those of LAMMPS 2022 were recorded to end" {
    make_start 256
    while read -r ensemble temperature potential pressure; do
        md --start start.xyz --ensemble "$ensemble" --steps 200 --summary summary.json
        near "$(jq .last.temperature summary.json)" "$temperature" 1e-8
        near "$(jq .last.potential summary.json)" "$potential" 1e-8
        near "$(jq .last.pressure summary.json)" "$pressure" 1e-8
    done <<'END'
nve 0.630756987160239 -5.66740810284004 -0.829334553541865
nvt 1.47647543324157 -5.02248374065861 2.94293778089269
END
}

@test "200 steps of NVE and NVT follow LAMMPS" {
    needs_lammps
    make_start 256
    for ensemble in nve nvt; do
        lammps $ensemble 200 100
        md --start start.xyz --ensemble $ensemble --steps 200 --thermo ours.csv
        for name in temperature potential pressure; do
            near "$(over_column ours.csv $name '.[2]')" "$(over_column lammps.csv $name '.[2]')" 1e-8
        done
    done
}

@test "NVT means agree with LAMMPS within statistical error" {
    needs_lammps
    [[ ${CBM_TEST_LONG-} ]] || skip "it takes a minute; run make test-lammps"
    make_start 500
    lammps nvt 45000 10
    md --start start.xyz --steps 45000 --thermo ours.csv --thermo-every 10
    # The mean and its standard error, from 20 blocks of 2,000 steps after the first 5,000.
    # shellcheck disable=SC2016
    local blocks='[range(501; 4501; 200) as $i | .[$i:$i + 200] | add / 200] | (add / 20) as $mean |
        {$mean, error: (map(pow(. - $mean; 2)) | add / 19 / 20 | sqrt)}'
    for name in temperature potential pressure; do
        both=$({ over_column ours.csv $name "$blocks" && over_column lammps.csv $name "$blocks"; } | jq -sc .)
        echo "# $name, ours and LAMMPS: $both" >&3
        jq -e '(.[0].mean - .[1].mean | fabs) <= 3 * hypot(.[0].error; .[1].error)' <<<"$both"
    done
}
