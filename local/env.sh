#!/usr/bin/env bash
# Builds .venv from the lock files, or brings it up to date. With "dev" it also holds the test tools.
set -euo pipefail
cd "$(dirname "$0")/.."

locks=(requirements.lock)
[[ ${1:-} == dev ]] && locks+=(requirements-dev.lock)

version=$(cat .python-version)
suits() { "$1" -c "import sys; sys.exit('%d.%d' % sys.version_info[:2] != '$version')" 2>/dev/null; }

if [[ ! -x .venv/bin/pip ]] || ! suits .venv/bin/python; then
  for python in ${PYTHON:-"python$version" python3} ""; do
    [[ -n $python ]] || { echo "msdasr needs Python $version. Install it, or set PYTHON to its path." >&2; exit 1; }
    suits "$python" && break
  done
  "$python" -m venv --clear .venv
fi
for lock in "${locks[@]}"; do
  wanted=$({ pwd; cat "$lock" pyproject.toml; } | cksum)
  [[ $(cat ".venv/$lock" 2>/dev/null) == "$wanted" ]] && continue
  echo "Installing $lock into .venv ..." >&2
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r "$lock" -e . >&2
  echo "$wanted" >".venv/$lock"
done
