#!/bin/sh
# Unpacks one archive of a dataset per task. The array index is the archive's position in the list.
#
#   cbmbatch add run2391 /data/run2391 --output DIR --readout mcbm2022
#   sbatch --array=0-57 jobs/unpack.sbatch DIR
#   sbatch --cbm-dataset=run2391 jobs/unpack.sbatch          where the plugins are installed
#
#SBATCH --cpus-per-task=4

if [ $# -eq 0 ] && [ -n "${CBM_DATASET_DIR-}" ]; then
    set -- "$CBM_DATASET_DIR"
fi
if [ $# -ne 1 ]; then
    echo 'usage: sbatch --array=0-LAST unpack.sbatch OUTPUT_FOLDER' >&2
    echo '   or: sbatch --cbm-dataset=NAME unpack.sbatch' >&2
    exit 64
fi

# Slurm runs a copy of this script, so only the dataset's folder can say where cbmbatch is.
case $1 in
/*) launcher=$1/cbmbatch/task.sh ;;
*) launcher=./$1/cbmbatch/task.sh ;;
esac
if [ ! -r "$launcher" ]; then
    printf "unpack.sbatch: %s holds no dataset; make one with 'cbmbatch add'\n" "$1" >&2
    exit 66
fi
exec /bin/sh "$launcher" -- "$1"
