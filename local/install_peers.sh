#!/usr/bin/env bash
# Installs Kaldi's programs and sclite, which the oracle tests and the benchmark run. The product needs neither.
set -euo pipefail

peers=${MSDASR_PEERS:-$(cd "$(dirname "$0")/.." && pwd)/.peers}
if [[ -x $peers/bin/gmm-est && -x $peers/bin/sclite ]]; then
  echo "Kaldi and sclite are in $peers."
  exit 0
fi
if ! command -v micromamba >/dev/null; then
  echo "$0: micromamba is needed to install Kaldi. Put it on the PATH and run this again." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$peers" --channel conda-forge 'kaldi=5.5.1172=cpu*' sctk
echo "Installed Kaldi and sclite in $peers."
