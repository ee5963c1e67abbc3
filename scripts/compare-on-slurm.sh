#!/usr/bin/env bash
# Submits an experiment as a Slurm job array, and a job that merges the shards into the tables.
#
#   scripts/compare-on-slurm.sh EXPERIMENT.toml SHARDS [SBATCH OPTION]...
#
# Prints the id of the merging job. Submit again to run whatever a time limit or a lost node left undone.
# FALSUM names the program, if it is not `falsum` on the path.
set -euo pipefail

if [ $# -lt 2 ] || ! [[ $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 EXPERIMENT.toml SHARDS [SBATCH OPTION]..." >&2
    exit 2
fi
experiment=$1 shards=$2 falsum=${FALSUM:-falsum}
shift 2

# Finds a mistake in the file now, not after a wait in the queue.
"$falsum" compare --report-only -- "$experiment" >/dev/null

# The job scripts come on standard input, and get names as arguments so that no shell reads them as code.
array=$(sbatch --parsable --job-name=falsum --array="1-$shards" "$@" /dev/stdin "$falsum" "$experiment" "$shards" <<'JOB'
#!/bin/sh
exec "$1" compare --shard "$SLURM_ARRAY_TASK_ID/$3" --jobs "${SLURM_CPUS_PER_TASK:-1}" -- "$2"
JOB
)
sbatch --parsable --job-name=falsum-merge "$@" --dependency="afterany:${array%%;*}" /dev/stdin "$falsum" "$experiment" <<'JOB'
#!/bin/sh
exec "$1" compare --report-only -- "$2"
JOB
