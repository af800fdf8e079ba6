#!/bin/sh
# Lends a Slurm allocation to a deskgrid pool, until the pool has no work for it.
#
#   sbatch --array 1-10 --cpus-per-task 4 --mem 8G --time 4:00:00 slurm.sh CONFIG [OPTION]...
#
# CONFIG is a slave's config file with the line "join = TOKEN", which so stays out of every
# process listing. The options are for deskgrid-slave, which is $DESKGRID_SLAVE_PROGRAM or on the PATH.
#
#SBATCH --job-name=deskgrid-slave
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --signal=B:TERM@30
set -eu

config=${1:?give the config file that has the token}
shift
slots=${SLURM_CPUS_ON_NODE:?start this with sbatch}

if [ "${SLURM_MEM_PER_NODE:-0}" -gt 0 ]; then
    set -- --memory "${SLURM_MEM_PER_NODE}M" "$@"
elif [ "${SLURM_MEM_PER_CPU:-0}" -gt 0 ]; then
    set -- --memory "$((SLURM_MEM_PER_CPU * slots))M" "$@"
fi

state=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/deskgrid-slave.XXXXXX")
trap 'rm -rf "$state"' EXIT

"${DESKGRID_SLAVE_PROGRAM:-deskgrid-slave}" --config "$config" --state "$state" --dedicated \
    --name "${SLURM_CLUSTER_NAME:-slurm}-$SLURM_JOB_ID" --slots "$slots" --leave-when-idle 5m "$@" &
slave=$!

# A signal ends the first wait early; the slave then hands its work back.
trap 'kill "$slave" 2>/dev/null || true; wait "$slave"; exit' TERM INT
wait "$slave"
