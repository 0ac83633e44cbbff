#!/usr/bin/env bats
# The limits of a dataset, under the cap of ../limits.bats. Looking at 200,000 files takes seconds.

load ../../helpers

setup_file() { sandbox_up --no-slurm; }
teardown_file() { sandbox_down; }

capped_add() (
    ulimit -d 300000 -t 10
    cbmbatch add many --output out "$@"
)

@test "limits: datasets" {
    cd "$BATS_TEST_TMPDIR"
    ln -s "$BATS_TEST_DIRNAME/../../data/duplicates.tsa" a.tsa
    run -65 capped_add --readout mcbm2022 @<(yes a.tsa | head -n 200001)
    [[ $output == *'at most 200,000 files'* ]]
    run -65 capped_add --readout mcbm2022 @<(yes a.tsa)
    [[ $output == *'larger than'* ]]
    run -64 capped_add --workload md --sweep "seed=$(seq -s , 9999)" --sweep "steps=$(seq -s , 9999)"
    [[ $output == *'at most 10,000'* ]]
}
