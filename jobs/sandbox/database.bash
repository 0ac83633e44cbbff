# The private database server: MariaDB's, or Oracle's if MYSQLD names it. It has no port, only a
# socket under DIR.

database_require_programs() {
    local version
    require_programs mariadb:mariadb-client-core
    if [[ -z $MYSQLD ]]; then
        require_programs mariadbd:mariadb-server-core mariadb-install-db:mariadb-server-core
    elif ! version=$("$MYSQLD" --no-defaults --version 2>/dev/null) || [[ $version == *MariaDB* ]]; then
        fail "$EX_USAGE" "--mysqld: $MYSQLD is not Oracle's MySQL server"
    fi
}

# The small sizes make it start quickly.
server_options() {
    printf '%s\n' '[mysqld]' "tmpdir=$ALIAS/tmp" innodb-buffer-pool-size=64M \
        innodb-use-native-aio=0 skip-name-resolve skip-networking character-set-server=utf8mb4
    if [[ -z $MYSQLD ]]; then
        echo innodb-log-file-size=8M
    else
        printf '%s\n' loose-innodb-redo-log-capacity=8M mysqlx=OFF plugin-load-add=auth_socket.so
    fi
    printf '%s\n' "${DATABASE_SETTINGS[@]}"
}

# client_options USER [PASSWORD]
client_options() {
    printf '%s\n' '[client]' host=localhost "socket=$ALIAS/run/db.socket" "user=$1" \
        ${2:+"password=$2"}
}

# Waiting for a busy disk after each of its empty tables would take seconds. --force lets it go on
# where the machine's name does not resolve, and --basedir where MariaDB was only unpacked.
install_mariadb() {
    local installer
    installer=$(realpath -- "$(find_program mariadb-install-db)")
    env -i PATH="$PATH:/usr/sbin" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} \
        "$installer" --defaults-file="$ALIAS/run/db.cnf" --basedir="${installer%/*/*}" \
        --datadir="$1" --force --skip-test-db --auth-root-authentication-method=socket \
        --auth-root-socket-user="$(id -un)" --loose-debug-no-sync --loose-innodb-flush-method=nosync
}

# A new server has a root without a password, and loads no plugin before its first real start.
install_mysql() {
    local owner
    owner=$(id -un)
    printf '%s;\n' "DROP USER IF EXISTS root@localhost" \
        "CREATE USER IF NOT EXISTS '$owner'@localhost IDENTIFIED WITH auth_socket" \
        "GRANT ALL ON *.* TO '$owner'@localhost WITH GRANT OPTION" SHUTDOWN >"$DIR/tmp/first.sql"
    local server=(env -i "$MYSQLD" "--defaults-file=$ALIAS/run/db.cnf" "--user=$owner" "--datadir=$1"
        "--socket=$ALIAS/tmp/db/socket" --innodb-flush-method=nosync)
    "${server[@]}" --initialize-insecure && "${server[@]}" --init-file="$ALIAS/tmp/first.sql"
}

# The folder gets its name when it is whole, so that an interrupted `up` can be run again.
database_install() {
    local unfinished=$ALIAS/tmp/db install=install_mariadb
    [[ -z $MYSQLD ]] || install=install_mysql
    rm -rf -- "$unfinished"
    mkdir -m 700 -- "$unfinished"
    $install "$unfinished" >>"$DIR/log/db.out" 2>&1 || service_fail db "could not be set up"
    mv -- "$unfinished" "$DIR/db"
}

# Neither server can open the other's files.
database_require_same_server() {
    local has=MariaDB wanted=MariaDB
    [[ ! -e $DIR/db/mysql.ibd ]] || has=MySQL
    [[ -z $MYSQLD ]] || wanted=MySQL
    [[ $has == "$wanted" ]] ||
        fail "$EX_USAGE" "$DIR has a database of $has" "choose another folder for $wanted"
}

database_configure() {
    local option_file=${DIR//\\/\\\\}/my.cnf
    server_options >"$DIR/run/db.cnf"
    printf '%s\n' "${MYSQLD:-$(find_program mariadbd)}" >"$DIR/run/db.program"
    [[ -d $DIR/db ]] || database_install
    database_require_same_server
    DATABASE_PASSWORD=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    client_options cbm "$DATABASE_PASSWORD" | write_private_file "$DIR/my.cnf"
    client_options "$(id -un)" | write_private_file "$DIR/admin.cnf"
    printf 'database = { option_file = "%s"; name = "cbm"; };\n' "${option_file//\"/\\\"}" \
        >"$DIR/cbm.cfg"
}

database_launch() {
    service_running db && return
    service_launch db "$(<"$DIR/run/db.program")" --defaults-file="$ALIAS/run/db.cnf" \
        --user="$(id -un)" --datadir="$ALIAS/db" --socket="$ALIAS/run/db.socket" \
        --pid-file="$ALIAS/run/db.pid"
}

# The administrator is the owner of the sandbox, whom the server knows by the socket.
database_administer() {
    "$(find_program mariadb)" --defaults-file="$ALIAS/admin.cnf" "$@"
}

database_await() {
    service_await db database_administer -e 'DO 0'
}

database_create_account() {
    printf '%s;\n' 'CREATE DATABASE IF NOT EXISTS cbm' 'DROP USER IF EXISTS cbm@localhost' \
        "CREATE USER cbm@localhost IDENTIFIED BY '$DATABASE_PASSWORD'" \
        'GRANT ALL ON cbm.* TO cbm@localhost' |
        database_administer --batch >>"$DIR/log/db.out" 2>&1 ||
        service_fail db "refused to create the account"
}
