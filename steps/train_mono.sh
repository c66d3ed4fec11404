#!/usr/bin/env bash
# Monophones from a flat start. <lang> holds lexicon.txt; without one, CMUdict serves.
# Usage: steps/train_mono.sh [--nj N] <data> <lang> <exp>
set -euo pipefail
source "$(dirname "$0")/common.sh" 3 "$@"

train 1 1000 "${args[0]}" "${args[1]}" "${args[2]}"
