# Slurm's accounting: a slurmdbd that keeps its tables in the sandbox's database server.

readonly SLURM_ACCOUNT=cbm

accounting_require_programs() {
    require_programs slurmdbd:slurmdbd sacctmgr:slurm-client
}

# accounting_settings PORT: prints the lines for slurm.conf.
accounting_settings() {
    cat <<END
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$1
AccountingStoragePass=$ALIAS/run/munge.socket
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
END
}

# The database server knows the owner by the socket, so slurmdbd needs no password.
accounting_configure() {
    write_private_file "$DIR/slurmdbd.conf" <<END
AuthType=auth/munge
AuthInfo=socket=$ALIAS/run/munge.socket
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=$(slurm_setting AccountingStoragePort)
CommunicationParameters=NoInAddrAny$(offline_parameter)
SlurmUser=$(id -un)
PidFile=$ALIAS/run/accounting.pid
LogFile=$ALIAS/log/accounting.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=$(id -un)
StorageLoc=slurm_accounting
END
}

accounting_is_configured() {
    [[ -e $DIR/slurmdbd.conf ]]
}

# Unlike slurm_ask without a time limit: a new cluster gets dozens of tables.
accounting_change() {
    env -i SLURM_CONF="$ALIAS/slurm.conf" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} \
        "$(find_program sacctmgr)" --immediate "$@" >>"$DIR/log/accounting.out" 2>&1 ||
        service_fail accounting "refused 'sacctmgr $*'"
}

# accounting_has ENTITY CONDITION...
accounting_has() {
    [[ -n $(slurm_ask sacctmgr --noheader list "$1" where "${@:2}") ]]
}

# A folder that was used before keeps its accounts and limits. Root is there from the start, with
# an account of its own.
accounting_add_user() {
    local cluster user
    cluster=$(slurm_setting ClusterName) user=$(id -un)
    accounting_has cluster "$cluster" || accounting_change add cluster "$cluster"
    accounting_has association "cluster=$cluster" "account=$SLURM_ACCOUNT" && return
    accounting_change add account "$SLURM_ACCOUNT" "cluster=$cluster"
    accounting_change add user "$user" "cluster=$cluster" "account=$SLURM_ACCOUNT"
    ((EUID != 0)) || accounting_change modify user root set "defaultaccount=$SLURM_ACCOUNT"
}

accounting_start() {
    database_await
    service_running accounting ||
        service_launch accounting SLURM_CONF="$ALIAS/slurm.conf" \
            LD_PRELOAD="$ALIAS/run/localhost.so" MYSQL_UNIX_PORT="$ALIAS/run/db.socket" \
            "$(find_program slurmdbd)" -D
    await_port accounting AccountingStoragePort=
    service_await accounting slurm_ask sacctmgr list cluster
    accounting_add_user
}
