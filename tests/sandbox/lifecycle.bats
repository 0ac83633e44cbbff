# Bringing sandboxes up and down, in all kinds of places.

load ../helpers
load sandbox

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    SANDBOX=$PWD/first
}

teardown() {
    local folder
    for folder in "$SANDBOX" "$BATS_TEST_TMPDIR/second"; do
        [[ ! -O $folder/run ]] || cbm-sandbox down "$folder"
    done
    [[ -z ${PUBLIC-} ]] || rm -rf "$PUBLIC"
}

# Slurm's releases differ in the further processes that they start.
are_all_daemons() {
    [[ $(names_of "$1") == *"keeper mariadbd munged slurmctld"*" slurmd slurmd"* ]]
}

serves_jobs_and_sql() {
    prints 'hello' inside "$1" timeout 60 srun --quiet echo hello
    prints 0 inside "$1" mariadb cbm --skip-column-names -e 'SELECT COUNT(*) FROM archive_status'
    inside "$1" cbmbatch status
}

@test "down ends the daemons, the step daemon and a job that resists" {
    cbm-sandbox up "$SANDBOX"
    are_all_daemons "$(sandbox_processes "$SANDBOX" | xargs)"
    start_stubborn_job "$SANDBOX"
    processes=$(sandbox_processes "$SANDBOX" | xargs)
    [[ $(names_of "$processes") == *"sleep sleep "*slurmstepd* ]]
    cbm-sandbox down "$SANDBOX"
    all_ended "$processes" "$(<stubborn)"
    cbm-sandbox down "$SANDBOX"
}

@test "up after down keeps the database and the job ids, but no job" {
    cbm-sandbox up "$SANDBOX"
    inside "$SANDBOX" mariadb cbm -e 'CREATE TABLE kept (n INT); INSERT INTO kept VALUES (42)'
    prints 1 inside "$SANDBOX" sbatch --parsable --array=0-9 --hold --wrap true
    cbm-sandbox down "$SANDBOX"
    run -69 cbm-sandbox start "$SANDBOX" db
    [[ $output == *"is down"* ]]

    cbm-sandbox up "$SANDBOX"
    prints 42 inside "$SANDBOX" mariadb cbm --skip-column-names -e 'SELECT n FROM kept'
    prints '' inside "$SANDBOX" squeue --noheader
    (($(inside "$SANDBOX" sbatch --parsable --hold --wrap true) > 1))
}

@test "two start side by side, and one outlives the other" {
    cbm-sandbox up second &
    cbm-sandbox up "$SANDBOX"
    wait $!
    inside "$SANDBOX" sbatch --hold --wrap true
    inside "$SANDBOX" mariadb cbm -e 'CREATE TABLE only_first (n INT)'
    # shellcheck source=/dev/null
    source "$SANDBOX/env"
    prints '' inside "$PWD/second" squeue --noheader
    prints '' inside "$PWD/second" mariadb cbm -e "SHOW TABLES LIKE 'only_first'"
    cbm-sandbox down "$SANDBOX"
    serves_jobs_and_sql "$PWD/second"
}

@test "a deep folder with spaces, quotes and other letters works" {
    SANDBOX="$PWD/$(printf 'deep%.0s' {1..40})/it's \"50%n\" \$größer #1 \\ (a=b)"
    cbm-sandbox up "$SANDBOX"
    serves_jobs_and_sql "$SANDBOX"
    alias=$(<"$SANDBOX/run/alias")
    [[ $alias -ef $SANDBOX ]]
    cbm-sandbox down "$SANDBOX"
    [[ ! -e ${alias%/*} ]]
}

@test "an ordinary user runs a copy outside the build folder" {
    ((EUID == 0)) || skip "needs root; the other tests have run as an ordinary user"
    PUBLIC=$(mktemp -d /tmp/cbm-test.XXXXXX)
    mkdir "$PUBLIC/lib"
    cp -r "$CBM_BIN" "$PUBLIC/bin"
    cp -r "$CBM_BIN"/../lib/{cbm-sandbox,*_cbm.so} "$PUBLIC/lib"
    chown -R nobody: "$PUBLIC"
    cd "$PUBLIC"
    as_nobody() {
        setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
            env -i PATH="$PUBLIC/bin:/usr/bin:/bin" HOME="$PUBLIC" "$@"
    }

    as_nobody cbm-sandbox up sandbox
    processes=$(sandbox_processes sandbox | xargs)
    are_all_daemons "$processes"
    as_nobody sh -c '. sandbox/env && sbatch --cbm-hardware=W0F0 -o out --wrap "id -un; cbmbatch status; echo \$?"'
    wait_until 30 prints 0 tail -n 1 out
    prints nobody head -n 1 out
    prints W0F1 cat sandbox/init.log
    run -77 cbm-sandbox down sandbox
    [[ $output == *"belongs to nobody"* ]]
    as_nobody cbm-sandbox down sandbox
    all_ended "$processes"
}

@test "it stays on 127.0.0.1 where the machine's name has another address" {
    unshare --uts true || skip "needs the right to make a UTS namespace"
    # shellcheck disable=SC2016
    prints hello unshare --uts sh -c 'hostname 127.0.1.1 && cbm-sandbox up "$1" && . "$1/env" &&
        timeout 60 srun --quiet echo hello' sh "$SANDBOX"
    prints 'tcp 127.0.0.1 tcp 127.0.0.1 tcp 127.0.0.1' listening_addresses "$SANDBOX"
}

@test "--no-slurm starts the database alone, and Slurm's commands reach no cluster" {
    cbm-sandbox up "$SANDBOX" --no-slurm
    prints 'keeper mariadbd' names_of "$(sandbox_processes "$SANDBOX" | xargs)"
    inside "$SANDBOX" cbmbatch status
    prints "$SANDBOX/slurm.conf" inside "$SANDBOX" printenv SLURM_CONF
    run -1 inside "$SANDBOX" timeout 30 sinfo
    run -64 cbm-sandbox start "$SANDBOX" node1
    [[ $output == *--no-slurm* ]]
}

@test "a start that fails gives the daemon's reason and leaves nothing running" {
    run -69 cbm-sandbox up "$SANDBOX" --slurm-setting NoSuchSetting=1
    [[ $output == *"controller did not start"*NoSuchSetting* ]]
    run -1 pgrep --full -- "=$SANDBOX/"
    cbm-sandbox up "$SANDBOX"
    serves_jobs_and_sql "$SANDBOX"
}

@test "a schema that cannot be migrated fails up" {
    cbm-sandbox up "$SANDBOX" --no-slurm
    inside "$SANDBOX" mariadb cbm -e 'UPDATE schema_migrations SET version = version + 1000'
    cbm-sandbox down "$SANDBOX"
    run -69 cbm-sandbox up "$SANDBOX" --no-slurm
    [[ $output == *"'cbmbatch migrate' could not create the schema"*newer* ]]
    run -1 pgrep --full -- "=$SANDBOX/"
}

@test "down spares a process that has inherited a recorded id" {
    cbm-sandbox up "$SANDBOX" --no-slurm
    read -r _ rest_of_record <"$SANDBOX/run/db.keeper"
    cbm-sandbox down "$SANDBOX"
    sleep 60 3>&- &
    echo "$! $rest_of_record" >"$SANDBOX/run/db.keeper"
    cbm-sandbox down "$SANDBOX"
    prints sleep names_of $!
    kill $!
}

@test "a sandbox that is up on another machine is left alone" {
    cbm-sandbox up "$SANDBOX" --no-slurm
    read -r boot name <"$SANDBOX/run/machine"
    echo "another-boot login2" >"$SANDBOX/run/machine"
    for command in up down; do
        run -69 cbm-sandbox $command "$SANDBOX"
        [[ $output == *"is up on the machine login2"* ]]
    done
    inside "$SANDBOX" cbmbatch status
    for same_machine in "$boot renamed" "another-boot $name"; do
        echo "$same_machine" >"$SANDBOX/run/machine"
        cbm-sandbox start "$SANDBOX" db
    done
    cbm-sandbox down "$SANDBOX"
    [[ ! -e $SANDBOX/run/machine ]]
}

@test "a MariaDB that was unpacked elsewhere works, with its LD_LIBRARY_PATH" {
    mkdir -p own/{bin,sbin}
    cp /usr/bin/{mariadb-install-db,my_print_defaults} own/bin || skip "needs Debian's MariaDB"
    ln -s /usr/share own/share
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$LD_LIBRARY_PATH" >>%s/calls\nexec /usr/sbin/mariadbd "$@"\n' "$PWD" |
        install /dev/stdin own/sbin/mariadbd
    PATH=$PWD/own/bin:$PWD/own/sbin:$PATH LD_LIBRARY_PATH=/its/lib cbm-sandbox up "$SANDBOX" --no-slurm
    prints $'/its/lib\n/its/lib' cat calls # to set up, and to serve
}

@test "removing the folder ends the daemons" {
    cbm-sandbox up "$SANDBOX"
    processes=$(sandbox_processes "$SANDBOX" | xargs)
    are_all_daemons "$processes"
    mv "$SANDBOX" moved
    rm -rf moved
    wait_until 30 all_ended "$processes"
}
