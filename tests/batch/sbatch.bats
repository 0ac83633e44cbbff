# Each option and variable of sbatch works for all jobs of a request, or is refused with a reason.
# shellcheck disable=SC2016 # hooks and commands expand their own text

load batch

setup_file() { batch_setup_file --no-plugins; }
teardown_file() { sandbox_down; }
setup() { batch_setup; }
teardown() { batch_teardown; }

TABLE=$BATS_TEST_DIRNAME/../../jobs/cbmbatch/slurm/sbatch_table.c

@test "the table has every option and variable of the installed sbatch" {
    sbatch --help | grep -oP '^ +(-\w, )?--\K[a-z-]+' | sort -u >options
    grep -aoP '\bSBATCH_[A-Z4_]+(?=\x00)' "$(command -v sbatch)" | grep -v WAIT4SWITCH | sort -u >variables
    (($(wc -l <options) > 80 && $(wc -l <variables) > 50))
    prints '' comm -23 options <(grep -oP '^ +\{"\K[a-z-]+' "$TABLE" | sort -u)
    prints '' comm -23 variables <(grep -oP 'SBATCH_[A-Z_]+' "$TABLE" | sort -u)
}

@test "tasks run, and are followed by --after-ok, under each way to ask for resources" {
    echo node1 >nodes
    mkdir elsewhere
    local count=0 options
    while read -r options; do
        count=$((count + 1))
        # shellcheck disable=SC2086 # several words
        run -0 cbmbatch submit "$NAME-$count" in/a0.tsa --output "out$count" --readout mcbm2022 \
            --backend cpu --after-ok "touch after$count" -- $options
        [[ $output != *warning* ]]
    done <<'END'
--gres=gpu:1 --cpus-per-gpu=2 --mem-per-gpu=1G --gres-flags=disable-binding
--gpus=1 --ntasks-per-gpu=1 --gpu-bind=closest
--gpus-per-task=1 --mem-per-cpu=300 --hint=compute_bound
--gpus-per-socket=1 --sockets-per-node=1 -c1 --cores-per-socket=1 --threads-per-core=1
-N2 --ntasks-per-node=1 -m cyclic --time-min=20 --deadline=now+2hours --nice=5 --no-requeue
--exclusive --mem=0 --mincpus=2 --tmp=0 --chdir=elsewhere -F nodes --error=errors --signal=B:USR1@10
END
    for ((; count > 0; count--)); do wait_until 120 test -e "after$count"; done
    # None of the follow-up jobs needed more than the least.
    prints '1 1G 10:00 N/A' sort -u <(squeue --noheader --states=all --format='%j %C %m %l %b' |
        grep -oP "^$NAME-\d+\.follow-up \K.*")
}

@test "a task has as many threads as --cpus-per-gpu gives it CPUs" {
    hook in/a0.tsa <<<'echo "$OMP_NUM_THREADS" >"$archive.threads"'
    add in/a0.tsa
    run -0 cbmbatch submit "$NAME" --wait -- --gres=gpu:1 --cpus-per-gpu=3
    [[ $output == *'warning: --gres=gpu:1 holds GPUs; give --backend cuda'* ]]
    prints 3 cat in/a0.tsa.threads
}

@test "the command line wins over the configuration, and that over the environment" {
    cat "$CBM_CONFIG" - <<<'slurm = { sbatch_options = ["-c", "2", "--mem=300", "-t", "4"]; };' >site.cfg
    add in/a0.tsa
    SBATCH_MEM_PER_CPU=100 SBATCH_TIMELIMIT=3 SBATCH_GRES=gpu:2 CBM_CONFIG=site.cfg \
        cbmbatch submit "$NAME" --cpus 3 -- --hold --time=5
    [[ $(squeue --noheader --name="$NAME" --format='%C %m %l %b') == '3 300M 5:00 '*gpu*2 ]]
    prints '1 1G 10:00 N/A' squeue --noheader --name="$NAME.follow-up" --format='%C %m %l %b'
    for variable in SBATCH_ARRAY_INX=1 SBATCH_WAIT=1 SLURM_CLUSTERS=other; do
        run -64 env "$variable" cbmbatch rerun "$NAME"
        [[ $output == *"${variable%=*} cannot be passed"* ]]
    done
}

@test "nothing of a parent job reaches the jobs that are submitted from it" {
    hook in/a0.tsa <<<'env >"$archive.env"'
    add in/a0.tsa
    SLURM_SINGULARITY_BIND=/kept sbatch --wait --gpus=1 --ntasks=2 --output=parent.log \
        --wrap "cbmbatch submit $NAME --cpus 1 --after-ok 'srun env >after.env; touch after'"
    wait_until 60 test -e after
    grep -q SLURM_SINGULARITY_BIND=/kept in/a0.tsa.env
    prints 1 grep -c SLURM_SINGULARITY_BIND=/kept after.env
    run -1 grep -E '^(SLURM_GPUS|SLURM_NTASKS=2|CUDA_VISIBLE_DEVICES=[0-9])' in/a0.tsa.env after.env
    run -1 grep ^SLURM_ARRAY after.env
}

@test "--hold holds the first tasks, --wait says so, and the retries start by themselves" {
    hook in/a0.tsa <<<'((try > 1)) || kill -SEGV $$'
    add in/a0.tsa
    timeout 90 cbmbatch submit "$NAME" --retries 1 --wait -- --hold 2>messages &
    wait_until 30 grep -q 'until someone steps in: JobHeldUser' messages
    scontrol release "$(last_job)"
    wait $!
    prints 'crashed NULL' history cause
}

@test "an array from plain sbatch gets its follow-up job, whatever variables it was submitted with" {
    add in/a0.tsa
    SBATCH_ARRAY_INX=0 SBATCH_WAIT=1 SBATCH_GRES=gpu:1 sbatch "$SCRIPT" out
    prints 'N/A N/A' squeue --noheader --states=all --name="$NAME.follow-up" --format='%K %b'
}
