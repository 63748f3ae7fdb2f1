#!/bin/bash
# One `dvc repro` on 16 GPUs. In the project's folder, which all nodes must share:
#
#   sbatch --partition=NAME pipelines/slurm.sbatch [arguments of dvc repro]
#
# Options given to sbatch, such as --nodes=1, take the place of these. See docs/training.md.
#SBATCH --job-name=manyvoices
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=64
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

grace=240 # seconds for the ranks to finish a step and save; less than the notice of --signal
export PATH="$PATH:$PWD/.venv/bin" TORCH_ELASTIC_SHUTDOWN_TIMEOUT=$grace

# DVC and the stages without ranks run on the first node, and so does rank 0.
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
torchrun="torchrun --nnodes=$SLURM_JOB_NUM_NODES --node-rank=\$SLURM_NODEID"
torchrun+=" --nproc-per-node=${SLURM_GPUS_ON_NODE:-1}"
torchrun+=" --master-addr=$first --master-port=${MASTER_PORT:-$((20000 + SLURM_JOB_ID % 10000))}"
srun="srun --ntasks-per-node=1 --cpus-per-task=$SLURM_CPUS_PER_TASK --kill-on-bad-exit=1"
export MANYVOICES_LAUNCHER="$srun bash -c 'exec $torchrun \"\$@\"' torchrun"

if ((${SLURM_RESTART_COUNT:-0} > 0)); then
    # The last attempt's DVC was killed. Its list of paths in use names a process on another node,
    # and it may have been writing dvc.lock, which the run cache can restore.
    rm -f .dvc/tmp/rwlock
    if [[ -f dvc.lock ]] && ! dvc dag --dot >/dev/null; then
        mv dvc.lock dvc.lock.unreadable
    fi
fi

notice=none
trap 'notice=USR1' USR1 # the time limit is near, or the job is pre-empted
trap 'notice=TERM' TERM # SLURM is ending the job, and itself knows whether to requeue it
dvc repro "$@" &
repro=$!
wait $repro && exit 0 || status=$?

if [[ $notice != none ]]; then
    scancel --signal=TERM "$SLURM_JOB_ID" || true # reaches the ranks, if any, and not DVC
    for ((waited = 0; waited < grace; waited++)); do
        kill -0 $repro 2>/dev/null || break
        sleep 1
    done
fi
if [[ $notice == USR1 || $(scontrol show job "$SLURM_JOB_ID") == *PreemptTime=[0-9]* ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
