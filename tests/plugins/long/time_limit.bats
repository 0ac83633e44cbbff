# Slurm's shortest time limit is a minute, so this has a target of its own: make test-time-limit.
# shellcheck disable=SC2016

load ../../helpers

setup_file() { sandbox_up; }
teardown_file() { sandbox_down; }

@test "at the time limit the epilog closes the attempts of a silent task and of one that is stopped" {
    cd -P "$BATS_TEST_TMPDIR"
    mkdir in slow
    cbmunpack synth -o in/a.tsa --readout mcbm2022 --timeslices 2
    cbmunpack synth -o in/b.tsa --readout mcbm2022 --timeslices 2 --seed 2
    cp "$CBM_BIN/cbmbatch" slow
    cat >slow/cbmunpack <<END
#!/bin/bash
[[ " \$* " == *' -o /'* ]] || exec "$CBM_BIN/cbmunpack" "\$@"
echo '{"archive_bytes": 4711, "timeslices": 1}' >"\$CBM_SHM_DIR/progress.json"
echo \$PPID >"$PWD/task\$SLURM_ARRAY_TASK_ID"
exec sleep 600
END
    chmod +x slow/cbmunpack
    slow/cbmbatch add late in --output out --readout mcbm2022
    sbatch --time=1 --cbm-dataset=late --wrap 'cbmbatch task "$CBM_DATASET_DIR"; sleep 600'
    wait_until 40 test -s task0
    kill -KILL "$(<task0)"
    wait_until 200 prints $'failed\ttime_limit\t4711\t1\t2' \
        sql 'SELECT state, cause, bytes, timeslices, COUNT(*) FROM attempts GROUP BY 1, 2, 3, 4'
}
