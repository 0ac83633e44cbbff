#!/usr/bin/env bats
# The limits of a dataset. They need a database.

load ../../helpers
load ../limits

setup_file() { sandbox_up --no-slurm; }
teardown_file() { sandbox_down; }

capped_add() {
    capped cbmbatch add many --output out "$@"
}

@test "limits: datasets" {
    cd "$BATS_TEST_TMPDIR"
    ln -s "$BATS_TEST_DIRNAME/../../data/duplicates.tsa" a.tsa
    # No file has that name, so the list is refused before its files are looked at.
    run -65 capped_add --readout mcbm2022 @<(yes missing.tsa | head -n 200001)
    [[ $output == *'at most 200,000 files'* ]]
    run -65 capped_add --readout mcbm2022 @<(yes a.tsa)
    [[ $output == *'larger than'* ]]
    run -64 capped_add --workload md --sweep "seed=$(seq -s , 9999)" --sweep "steps=$(seq -s , 9999)"
    [[ $output == *'at most 10,000'* ]]
    run -64 capped cbmbatch add "$(printf %065d 0)" a.tsa --output out --readout mcbm2022
    [[ $output == *'up to 64 characters'* ]]
}

@test "limits: a workload's files" {
    cd "$BATS_TEST_TMPDIR"
    cat "$CBM_CONFIG" - >"$SANDBOX/own.cfg" <<<'workloads = ({ name = "own"; program = "cp";
        arguments = ["{input}", "{output}"]; output_suffixes = "txt"; options = ["table=FILE"]; });'
    truncate --size=$(((1 << 30) + 1)) table
    CBM_CONFIG=$SANDBOX/own.cfg run -65 capped_add --workload own --table table table
    [[ $output == *'table: larger than 1'* ]]
}
