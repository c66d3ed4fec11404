#!/usr/bin/env bash
# The WER of <decode>/text against <data>/text, also kept as <decode>/wer.
# Usage: steps/score.sh <data> <graph> <decode>
set -euo pipefail
source "$(dirname "$0")/common.sh" 3 "$@"

msdasr score "${args[0]}/text" "${args[2]}/text" | tee "${args[2]}/wer"
