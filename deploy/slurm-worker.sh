#!/bin/bash
# A fixed number of workers, each on a whole node. `solverbench scale --slurm` starts them as they are needed instead.
#
#   sbatch --array=1-8 --constraint=CPU_TYPE deploy/slurm-worker.sh ~/cluster.toml [worker options]
#
# The worker asks Slurm when its job ends, and leaves before that. It needs no --signal.
#SBATCH --job-name=solverbench
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=12:00:00
set -euo pipefail

cluster=${1:?give the path of cluster.toml}
shift
export TMPDIR=${SLURM_TMPDIR:-${TMPDIR:-/tmp}}
exec solverbench worker --cluster "$cluster" --temporary-cache --exit-when-idle 15m "$@"
