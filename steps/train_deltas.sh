#!/usr/bin/env bash
# Tied triphones on deltas. <alignments> is not read: a new flat start takes about a second.
# Usage: steps/train_deltas.sh [--nj N] <leaves> <gaussians> <data> <lang> <alignments> <exp>
set -euo pipefail
source "$(dirname "$0")/common.sh" 6 "$@"

train "${args[0]}" "${args[1]}" "${args[2]}" "${args[3]}" "${args[5]}"
