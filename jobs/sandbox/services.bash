# Starts and ends daemons. Each runs under a keeper (keeper.c), recorded in run/SERVICE.keeper.

readonly SECONDS_TO_START=90 SECONDS_TO_STOP=30

# Prints what tells a live process from any other that had or will have its id.
process_identity() {
    local stat fields
    { stat=$(<"/proc/$1/stat"); } 2>/dev/null || return 1
    read -r -a fields <<<"${stat##*) }"
    local state=${fields[0]-Z} start_time=${fields[19]-}
    [[ $state != Z ]] && echo "$1 $start_time $(</proc/sys/kernel/random/boot_id)"
}

# Prints the process id of a service's keeper, if that still runs.
service_keeper() {
    local record
    [[ -s $DIR/run/$1.keeper ]] || return 1
    record=$(<"$DIR/run/$1.keeper")
    [[ $(process_identity "${record%% *}") == "$record" ]] && echo "${record%% *}"
}

service_running() {
    service_keeper "$1" >/dev/null
}

service_any_running() {
    local record
    for record in "$DIR"/run/*.keeper; do
        service_running "$(basename -- "$record" .keeper)" && return
    done
    return 1
}

# service_launch SERVICE [VARIABLE=VALUE...] PROGRAM ARGUMENT...
# The environment is clean, so that nothing in it can lead to the machine's own servers.
service_launch() {
    local service=$1
    (
        cd -- "$DIR/run" &&
            exec -c "$PARTS_FOLDER/keeper" env PATH=/usr/sbin:/usr/bin:/sbin:/bin ${TZ:+"TZ=$TZ"} \
                ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} "${@:2}"
    ) </dev/null >>"$DIR/log/$service.out" 2>&1 &
    process_identity $! >"$DIR/run/$service.keeper" || true
}

# service_fail SERVICE REASON
service_fail() {
    say "$1 $2; the last lines of $DIR/log/$1.out:"
    tail -n 8 -- "$DIR/log/$1.out" >&2
    exit "$EX_UNAVAILABLE"
}

# service_await SERVICE COMMAND...: waits until the command succeeds.
service_await() {
    local deadline=$((SECONDS + SECONDS_TO_START))
    until "${@:2}" &>/dev/null; do
        service_running "$1" || service_fail "$1" "did not start"
        ((SECONDS < deadline)) || service_fail "$1" "was not ready after $SECONDS_TO_START s"
        sleep 0.05
    done
}

service_stop() {
    local service keeper deadline=$((SECONDS + SECONDS_TO_STOP))
    for service; do
        if keeper=$(service_keeper "$service"); then
            kill -TERM "$keeper" 2>/dev/null || true
        fi
    done
    for service; do
        while keeper=$(service_keeper "$service"); do
            ((SECONDS < deadline)) ||
                fail "$EX_TEMPFAIL" "$service: a child of process $keeper cannot be ended yet"
            sleep 0.05
        done
        rm -f -- "$DIR/run/$service.keeper"
    done
}
