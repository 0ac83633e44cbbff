# The private cluster: munged, slurmctld and a slurmd per node.

readonly NODES=(node1 node2)
readonly SECONDS_FOR_JOBS_TO_END=3
readonly STOPPED_REASON='stopped by cbm-sandbox'

slurm_require_programs() {
    require_programs munged:munge slurmctld:slurmctld slurmd:slurmd sinfo:slurm-client
}

# Prints the local addresses of the TCP sockets on a port, as the kernel writes them.
# With a second argument, only those that listen.
addresses_on_port() {
    awk -v port="$(printf %04X "$1")" -v listening="${2-}" \
        '{ split($2, own, ":") } own[2] == port && (!listening || $4 == "0A") { print own[1] }' \
        /proc/net/tcp
}

port_listens() {
    [[ -n $(addresses_on_port "$1" listening) ]]
}

# Prints the first of four free ports, below the range that outgoing connections use.
choose_ports() {
    local port
    while port=$((12000 + 4 * (RANDOM % 4500))); do
        [[ -n $(addresses_on_port $port)$(addresses_on_port $((port + 1)))$(
            addresses_on_port $((port + 2)))$(addresses_on_port $((port + 3))) ]] || break
    done
    echo $port
}

# On a machine without a network, glibc resolves even 127.0.0.1 only if asked for either family.
offline_parameter() {
    getent ahostsv4 127.0.0.1 >/dev/null || echo ,EnableIPv6
}

# default_settings FIRST_PORT
default_settings() {
    local user node='NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=65536'
    user=$(id -un)
    cat <<END
ClusterName=sandbox
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$1
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny$(offline_parameter)
SlurmUser=$user
SlurmdUser=$user
AuthType=auth/munge
AuthInfo=socket=$ALIAS/run/munge.socket
StateSaveLocation=$ALIAS/spool/controller
SlurmdSpoolDir=$ALIAS/spool/%n
SlurmctldPidFile=$ALIAS/run/controller.pid
SlurmdPidFile=$ALIAS/run/%n.pid
SlurmctldLogFile=$ALIAS/log/controller.log
SlurmdLogFile=$ALIAS/log/%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
ReturnToService=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1024
GresTypes=gpu
NodeName=node1 $node Port=$(($1 + 1)) Gres=gpu:2
NodeName=node2 $node Port=$(($1 + 2))
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
END
    [[ $WITH_ACCOUNTING == no ]] || accounting_settings $(($1 + 3))
    printf '%s\n' "${PLUGIN_SETTINGS[@]}"
}

# is_replaced LINE SETTING...: Slurm complains about a key that is given twice.
is_replaced() {
    local key=${1%%=*} setting
    [[ $key != NodeName && $key != PartitionName ]] || return 1
    for setting in "${@:2}"; do
        [[ ${setting,,} != "${key,,}="* ]] || return 0
    done
    return 1
}

# The plugin for cgroup v2 asks systemd for a scope when it is loaded, even if nothing uses it.
# Before release 24.05 it cannot be switched off, but the one for v1 does nothing unasked.
cgroup_settings() {
    local version
    version=$("$(find_program slurmd)" -V)
    [[ $version =~ ([0-9]+)\.[0-9]+\. ]]
    if ((BASH_REMATCH[1] >= 24)); then
        echo CgroupPlugin=disabled
    else
        echo CgroupPlugin=cgroup/v1
    fi
}

# slurm_configure SETTING...
slurm_configure() {
    local line
    {
        echo "# Written by 'cbm-sandbox up'. Add lines with its --slurm-setting."
        default_settings "$(choose_ports)" | while read -r line; do
            is_replaced "$line" "$@" || printf '%s\n' "$line"
        done
        for line; do
            # The inventory's licences stay.
            if [[ ${line,,} == licenses=?* && $WITH_PLUGINS == yes ]]; then
                line=${PLUGIN_SETTINGS[-1]},${line#*=}
            fi
            printf '%s\n' "$line"
        done
    } >"$DIR/slurm.conf"
    printf 'NodeName=node1 Name=gpu File=%s\n' /dev/null /dev/zero >"$DIR/gres.conf"
    cgroup_settings >"$DIR/cgroup.conf"
    head -c 128 /dev/urandom | write_private_file "$DIR/run/munge.key"
    ln -sf -- "$PARTS_FOLDER/localhost.so" "$DIR/run/localhost.so"
    mkdir -p -- "$DIR"/spool/{controller,node1,node2}
}

# With this file Slurm's commands fail at once. Without one they would find the machine's cluster.
slurm_configure_absent() {
    echo "# This sandbox was started with --no-slurm." >"$DIR/slurm.conf"
}

# Prints the value of a key that has a line of its own in slurm.conf.
slurm_setting() {
    sed -n "s/^$1=//Ip" "$DIR/slurm.conf"
}

slurm_is_configured() {
    grep -q '^SlurmctldPort=' "$DIR/slurm.conf"
}

# slurm_ask COMMAND ARGUMENT...: variables such as SQUEUE_USERS must not change the answer.
slurm_ask() {
    env -i SLURM_CONF="$ALIAS/slurm.conf" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} \
        "$(find_program timeout)" 5 "$(find_program "$1")" "${@:2}"
}

# launch_slurm_daemon SERVICE PROGRAM ARGUMENT...
# The nodes share a machine, so the SPANK plugin must be told which one it serves.
launch_slurm_daemon() {
    service_running "$1" ||
        service_launch "$1" SLURM_CONF="$ALIAS/slurm.conf" LD_PRELOAD="$ALIAS/run/localhost.so" \
            SLURMD_NODENAME="$1" "$(find_program "$2")" -D "${@:3}"
}

# await_port SERVICE TEXT_BEFORE_THE_PORT_IN_SLURM_CONF
await_port() {
    local port
    port=$(sed -n "s/^$2\([0-9]*\).*/\1/Ip" "$DIR/slurm.conf")
    service_await "$1" port_listens "$port"
    if [[ $(addresses_on_port "$port" listening) != @(0100007F|7F000001) ]]; then
        service_stop "$1"
        service_fail "$1" "listened on another address than 127.0.0.1, so it was ended"
    fi
}

# --force lets munged work below a folder that is private, or that a group can write to.
start_munge() {
    service_running munge && return
    rm -f -- "$DIR/run/munge.socket"
    service_launch munge "$(find_program munged)" --foreground --force \
        --key-file="$ALIAS/run/munge.key" --socket="$ALIAS/run/munge.socket" \
        --pid-file="$ALIAS/run/munge.pid" --seed-file="$ALIAS/run/munge.seed"
    service_await munge test -S "$DIR/run/munge.socket"
}

# A drained node counts too: it has answered, and only its administrator can resume it.
node_has_registered() {
    local state
    state=$(slurm_ask scontrol --oneliner show node "$1") &&
        [[ $state =~ SlurmdStartTime=[0-9] && ! $state =~ \ State=[^\ ]*(UNKNOWN|NOT_RESPONDING) ]]
}

# A controller that comes back places no job on a node before that has registered again.
slurm_start_controller() {
    local node
    launch_slurm_daemon controller slurmctld
    await_port controller SlurmctldPort=
    service_await controller slurm_ask scontrol ping
    for node in "${NODES[@]}"; do
        if service_running "$node"; then
            service_await "$node" node_has_registered "$node"
        fi
    done
}

slurm_start_nodes() {
    local node
    for node; do
        launch_slurm_daemon "$node" slurmd -N "$node"
    done
    for node; do
        await_port "$node" "NodeName=$node .* Port="
        if service_running controller; then
            service_await "$node" node_has_registered "$node"
        fi
    done
}

node_reason() {
    slurm_ask sinfo --noheader --Node --nodes="$1" --format=%E | head -n 1
}

# The controller would take minutes to find out that the node's jobs have died. A node that was
# drained keeps its reason.
slurm_declare_node_down() {
    local reason
    service_running controller && reason=$(node_reason "$1") || return 0
    [[ $reason != none ]] || reason=$STOPPED_REASON
    slurm_ask scontrol update node="$1" state=down reason="$reason" || true
}

# The controller may have been away when the node was stopped.
slurm_restart_node() {
    if ! service_running "$1" && service_running controller; then
        slurm_declare_node_down "$1"
        [[ $(node_reason "$1") != "$STOPPED_REASON" ]] ||
            slurm_ask scontrol update node="$1" state=resume
    fi
    slurm_start_nodes "$1"
}

slurm_start() {
    start_munge
    ! accounting_is_configured || accounting_start
    slurm_start_controller
    slurm_start_nodes "${NODES[@]}"
}

# Lets jobs end in order, and keeps them from coming back with the next `up`.
slurm_cancel_jobs() {
    local jobs deadline=$((SECONDS + SECONDS_FOR_JOBS_TO_END))
    service_running controller || return 0
    mapfile -t jobs < <(slurm_ask squeue --all --noheader --format=%F 2>/dev/null | sort -u)
    ((${#jobs[@]})) || return 0
    slurm_ask scancel "${jobs[@]}" &>/dev/null || return 0
    while [[ -n $(slurm_ask squeue --all --noheader 2>/dev/null) ]] && ((SECONDS < deadline)); do
        sleep 0.1
    done
}
