# The suite's plugins, prolog and epilog, set up as docs/administration.md describes.

plugins_require_programs() {
    local file
    for file in "$PROGRAM_FOLDER"/cbm-{prolog,epilog} "$PARTS_FOLDER"/../{spank,job_submit}_cbm.so; do
        [[ -f $file ]] || fail "$EX_UNAVAILABLE" "$(realpath -m -- "$file") is missing" \
            "run 'make' to build it, or use --no-plugins"
    done
}

write_inventory() {
    cat >"$DIR/hardware.cfg" <<'END'
# The sandbox's hardware. Nothing answers at these addresses, which are reserved for examples.
nodes = (
    { name = "node1"; slots = 8; gpus = 2; },
    { name = "node2"; slots = 8; }
);
boards = (
    { name = "W[0-2]F[0-47]"; node = "node1"; address = "192.0.2.[1-144]"; chain = true; }
);
END
}

# Gives the jobs' folders a place in shared memory, behind the link run/shm. Its name cannot be
# guessed, so no other user can take it first.
choose_shared_memory() {
    local place=/dev/shm
    [[ -w $place ]] || place=$ALIAS/tmp
    plugins_remove_shared_memory
    ln -s -- "$(mktemp -u "$place/cbm-sandbox.XXXXXXXXXXXX")" "$DIR/run/shm"
}

plugins_remove_shared_memory() {
    local start folder
    start=$(readlink -- "$DIR/run/shm") || return 0
    for folder in "$start".node[12]; do
        if [[ -d $folder && ! -L $folder && -O $folder ]]; then
            ((EUID == 0)) || chmod -R u+rwx -- "$folder" || true
            rm -rf --one-file-system -- "$folder" || true
        fi
    done
    rm -- "$DIR/run/shm"
}

# The inventory and these settings are there without the plugins too, so that `cbmbatch licenses`
# never reads the machine's own.
plugins_configure_site() {
    local name
    write_inventory
    choose_shared_memory
    cat >"$DIR/cbm-site.cfg" <<END
inventory = "hardware.cfg";
cbmbatch = "run/programs/cbmbatch";
log_file = "log/cbm.log";
state_folder = "spool/cbm-%n";
database = { option_file = "my.cnf"; name = "cbm"; };
boards = { init_program = "run/init-boards"; };
gpus = { nvml_library = ""; }; # The stand-ins are not the machine's GPUs.
shared_memory = { folder = "$(readlink -- "$DIR/run/shm").%n"; };
END
    printf '#!/bin/sh\nprintf "%%s\\n" "$*" >>%s\n' "$ALIAS/init.log" >"$DIR/run/init-boards"
    chmod +x "$DIR/run/init-boards"
    touch "$DIR/init.log"
    # Slurm's files cannot quote every path.
    ln -sfn -- "$PROGRAM_FOLDER" "$DIR/run/programs"
    mkdir -p -- "$DIR/run/plugins"
    for name in spank_cbm.so job_submit_cbm.so; do
        ln -sf -- "${PARTS_FOLDER%/*}/$name" "$DIR/run/plugins/$name"
    done
    rm -f -- "$DIR/plugstack.conf"
}

# Slurm's own plugins lie beside the library that its daemons share.
slurm_plugin_folder() {
    local library
    library=$(ldd "$(find_program slurmctld)" | sed -n 's/.*libslurmfull.so => \(.*\) (.*/\1/p')
    [[ -f $library ]] || fail "$EX_UNAVAILABLE" "cannot find the folder of Slurm's own plugins" \
        "use --no-plugins"
    dirname -- "$library"
}

# Writes plugstack.conf, and sets PLUGIN_SETTINGS to the lines for slurm.conf.
# shellcheck disable=SC2034 # for slurm.bash
plugins_configure_slurm() {
    local own_plugins licenses
    own_plugins=$(slurm_plugin_folder)
    licenses=$("$PROGRAM_FOLDER/cbmbatch" licenses --generate --inventory "$DIR/hardware.cfg")
    echo "required $ALIAS/run/plugins/spank_cbm.so" >"$DIR/plugstack.conf"
    PLUGIN_SETTINGS=("PluginDir=$own_plugins:$ALIAS/run/plugins" JobSubmitPlugins=cbm
        "Prolog=$ALIAS/run/programs/cbm-prolog" "Epilog=$ALIAS/run/programs/cbm-epilog"
        PrologFlags=Alloc BatchStartTimeout=600 "$licenses")
}

plugins_register_licenses() {
    local output
    output=$(CBM_CONFIG=$DIR/cbm.cfg "$PROGRAM_FOLDER/cbmbatch" licenses --register \
        --inventory "$DIR/hardware.cfg" 2>&1) ||
        fail "$EX_UNAVAILABLE" "'cbmbatch licenses' could not enter the inventory:" "$output"
}
