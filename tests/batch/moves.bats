# Output folders and inputs that a user moves or copies.

load batch

setup_file() { batch_setup_file --no-plugins; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

@test "tasks in a copy of the output folder leave the original's rows alone" {
    add in/a0.tsa
    cp -a out copy
    sbatch --array=0 --cpus-per-task=1 --job-name="$NAME" "$SCRIPT" copy
    wait_until 60 jobs_have_ended
    prints "${DIGIS[0]}" digis_in copy/a0.h5
    prints pending view state
    prints pending column state
}

@test "a folder that has left a link behind is still reconciled without a status" {
    add in/a0.tsa in/a1.tsa
    mv out moved
    ln -s moved out
    hook in/a1.tsa <<<"kill -KILL \$PPID"
    cbmbatch submit "$NAME" --cpus 1
    wait_until 60 jobs_have_ended
    prints 'done failed' view state
}
