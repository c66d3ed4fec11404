#!/usr/bin/env bash
# Builds .venv from the lock files, or brings it up to date. With "dev" it also holds the test tools.
set -euo pipefail
cd "$(dirname "$0")/.."

locks=(requirements.lock)
[[ ${1:-} == dev ]] && locks+=(requirements-dev.lock)

if [[ ! -x .venv/bin/pip ]]; then
  for python in ${PYTHON:-python3 python3.13 python3.12 python3.11} ""; do
    [[ -n $python ]] || { echo "msdasr needs Python 3.11 or later. Install it, or set PYTHON to its path." >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  "$python" -m venv .venv
fi
for lock in "${locks[@]}"; do
  wanted=$({ pwd; cat "$lock" pyproject.toml; } | cksum)
  [[ $(cat ".venv/$lock" 2>/dev/null) == "$wanted" ]] && continue
  echo "Installing $lock into .venv ..." >&2
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r "$lock" -e . >&2
  echo "$wanted" >".venv/$lock"
done
