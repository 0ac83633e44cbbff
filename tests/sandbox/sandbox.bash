# What the tests of the sandbox share.

# Prints the ids of all processes below the keepers of a sandbox, and of those.
sandbox_processes() {
    ps -e -o pid=,ppid= | awk -v keepers="$(cut -d ' ' -f 1 "$1"/run/*.keeper)" '
        { parent[$1] = $2 }
        END {
            for (i = split(keepers, list); i > 0; i--) is_keeper[list[i]]
            for (process in parent)
                for (above = process; above > 1; above = parent[above])
                    if (above in is_keeper) print process
        }'
}

# Prints the sorted names of the processes that still run.
names_of() {
    ps -o stat=,comm= -p "$*" | awk '$1 !~ /^Z/ { print $2 }' | sort | xargs
}

all_ended() {
    prints '' names_of "$@"
}

# Prints protocol and address of each network port on which the sandbox listens.
listening_addresses() {
    ss --no-header --listening --numeric --processes --tcp --udp |
        grep -E "pid=($(sandbox_processes "$1" | paste -s -d '|'))," |
        awk '{ sub(/:[0-9]+$/, "", $5); print $1, $5 }' | xargs
}

# inside DIR COMMAND...: runs it in a plain shell that has sourced the sandbox's env.
inside() {
    # shellcheck disable=SC2016
    sh -c '. "$1/env" && shift && exec "$@"' sh "$@"
}

# Submits a job that ignores SIGTERM and leaves a detached process. Prints its id once it runs, and
# writes the ids of both processes to the file `stubborn`.
start_stubborn_job() {
    # shellcheck disable=SC2016
    inside "$1" sbatch --parsable --no-requeue --output=/dev/null "${@:2}" --wrap \
        'trap "" TERM; (setsid sleep 600 & echo $! $$ >ids); mv ids stubborn; exec sleep 600'
    wait_until 30 test -s stubborn
}
