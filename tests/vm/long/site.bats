# The suite on a site with cgroup v2 and NFS. These run as root in the machine of `make test-vm`,
# which ../guest has set up; the jobs are those of the user alice.
# shellcheck disable=SC2016

load ../../helpers

setup_file() {
    wait_until 120 prints idle sinfo --noheader --format=%t
    cp /etc/cbm/cbm-site.cfg "$BATS_FILE_TMPDIR"
    alice mkdir raw
    for i in 0 1 2 3; do
        alice cbmunpack synth -o raw/a$i.tsa --readout mcbm2022 --timeslices 2 --seed $i &>/dev/null
    done
    alice sh -c 'touch -d "1 hour ago" raw/*'
}

setup() { : >/var/log/cbm.log; }

teardown() {
    cp "$BATS_FILE_TMPDIR/cbm-site.cfg" /etc/cbm
    rm -f /opt/gpus/visible
    truncate --size=0 /opt/gpus/gpu{0,1}
    scancel --partition=main
    wait_until 120 queue_is_empty
    cat /var/log/cbm.log
    prints '' sinfo --noheader --list-reasons
}

alice() {
    setpriv --reuid=alice --regid=alice --init-groups env -i -C /data/alice HOME=/data/alice PATH="$PATH" "$@"
}

# status_of DATASET FILTER
status_of() {
    alice cbmbatch status "$1" --json | jq -r "$2" | xargs
}

# wrapped NAME COMMAND: the folder NAME, with a cbmbatch whose tasks run the unpacker through that.
wrapped() {
    mkdir "/opt/$1"
    cp /usr/local/bin/cbmbatch "/opt/$1"
    install /dev/stdin "/opt/$1/cbmunpack" <<END
#!/bin/bash
[[ -z \${SLURM_ARRAY_TASK_ID-} ]] || exec $2 /usr/local/bin/cbmunpack "\$@"
exec /usr/local/bin/cbmunpack "\$@"
END
}

# start_job SBATCH_OPTION...: prints its id once it runs. Its process has an empty environment.
start_job() {
    local id
    id=$(alice sbatch --parsable --output=/dev/null "$@" --wrap 'exec env -i sleep 600')
    wait_until 60 process_of "$id"
    echo "$id"
}

process_of() {
    pgrep --euid alice --exact sleep | while read -r process; do
        grep -q "/job_$1/step_batch/" "/proc/$process/cgroup" && echo "$process"
    done | grep .
}

# hook prolog|epilog JOB GPUS: runs it as Slurm does.
hook() {
    env -i SLURM_CONF=/etc/slurm/slurm.conf SLURMD_NODENAME=node1 SLURM_JOB_ID="$2" \
        SLURM_JOB_GPUS="$3" "/usr/local/bin/cbm-$1"
}

has_ended() {
    [[ ! -e /proc/$1/exe ]]
}

@test "the checks of the administrator and the user pass" {
    cbmbatch licenses --check
    cbm-prolog --check node1
    prints nfs alice stat --file-system --format=%T .
    run -0 alice cbmbatch doctor --output checked --nodes
    [[ $output != *'locks may not reach'* ]]
}

@test "doctor notices an NFS mount whose locks stay on the node" {
    mkdir /local-locks
    mount -t nfs -o vers=3,nolock 127.0.0.1:/srv/export /local-locks
    run -0 alice cbmbatch doctor --output /local-locks/alice/checked
    [[ $output == *'locks may not reach other nodes'* ]]
}

@test "a dataset on NFS runs in cgroups, and no output counts as missing" {
    wrapped watched "sh -c 'cat /proc/self/cgroup >>/data/alice/cgroups; exec \"\$@\"' sh"
    alice /opt/watched/cbmbatch add run raw --output digis --readout mcbm2022
    # This mount now remembers that the outputs do not exist.
    run ! alice ls digis/a{0..3}.h5
    alice /opt/watched/cbmbatch submit run --cpus 1 --wait
    prints 'done done done done' status_of run '.archives[].state'
    alice cbmbatch verify run
    prints 4 wc -l < <(alice grep -o '^0::/.*/job_[0-9]*/step_batch/' cgroups | sort -u)
    wait_until 30 prints 4 alice mariadb cbm -Nse \
        "SELECT COUNT(*) FROM archive_status WHERE owner = 'alice' AND state = 'done'"
    alice cbmunpack unpack raw/a3.tsa --readout mcbm2022 -o direct.h5
    alice cbmunpack diff direct.h5 digis/a3.h5
}

# The unpacker first fills 300 MB, which fit only the second try.
killed_and_retried() {
    local kills
    kills=$(awk '$1 == "oom_kill" { print $2 }' /proc/vmstat)
    wrapped "$1" "perl -e '\$_ = q(x); \$_ x= 300e6; exec @ARGV'"
    alice "/opt/$1/cbmbatch" submit "$1" raw/a0.tsa --output "$1" --readout mcbm2022 --cpus 1 \
        --retries 1 --wait -- --mem=250
    grep -x "oom_kill $((kills + 1))" /proc/vmstat
    prints 'done 2' status_of "$1" '.archives[] | .state, .attempts'
    prints out_of_memory alice sh -c "jq -rs last.cause $1/cbmbatch/attempts/0.1.[rv]*"
}

@test "a task that the kernel kills for its memory gets that cause, and a retry with more" {
    killed_and_retried hungry
}

@test "it gets both without the epilog too" {
    sed -i /^cbmbatch/d /etc/cbm/cbm-site.cfg
    killed_and_retried alone
}

@test "the epilog finds the job's processes by their cgroup, and spares the user's others" {
    job=$(start_job --cbm-gpus=1)
    other=$(start_job)
    own=$(process_of "$job") spared=$(process_of "$other")
    printf '%s\n' "$own" "$spared" >/opt/gpus/gpu0
    # Slurm's own call would come after it has emptied the cgroup.
    hook epilog "$job" 0
    grep "ended process $own on GPU 0" /var/log/cbm.log
    has_ended "$own"
    run ! has_ended "$spared"
}

@test "the epilog ends a process on the job's GPU that has left its cgroup" {
    job=$(start_job --cbm-gpus=1)
    systemd-run --quiet --unit=escaped --uid=alice --setenv=SLURM_JOB_ID="$job" sleep 600
    escaped=$(systemctl show --property=MainPID --value escaped)
    echo "$escaped" >/opt/gpus/gpu0
    scancel "$job"
    wait_until 60 queue_is_empty
    has_ended "$escaped"
    prints CLEAN mariadb cbm -Nse "SELECT status FROM licenses WHERE license = 'node1:gpu0'"
}

@test "a prolog inside the job's cgroup finds the job's GPU, which is the only one there" {
    start_job --cbm-gpus=1
    job=$(start_job --cbm-gpus=1)
    extern=$(find /sys/fs/cgroup -path "*/job_$job/step_extern/slurm")
    in_job() { (echo $BASHPID >"$extern/cgroup.procs" && "$@"); }
    echo 1 >/opt/gpus/visible
    rm "/var/lib/cbm/jobs/$job"
    run -69 hook prolog "$job" 1
    in_job hook prolog "$job" 1
    tail -n 1 /var/log/cbm.log | grep 'outcome=prepared'
    process_of "$job" >/opt/gpus/gpu1
    in_job hook epilog "$job" 1
    grep 'ended process .* on GPU 1' /var/log/cbm.log
}

@test "jobs that the prolog refuses do not run, and leave the node in service" {
    alice sbatch --array=0-9 --output=refused.%a --cbm-hardware=W0F0 --wrap 'touch ran'
    wait_until 240 queue_is_empty
    prints 10 wc -l < <(grep -l 'the init of W0F1 failed' /srv/export/alice/refused.*)
    [[ ! -e /srv/export/alice/ran ]]
}
