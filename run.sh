#!/usr/bin/env bash
# Runs a recipe in this checkout's own environment: the synthetic demo, unless --recipe names another.
# ./run.sh --help lists the options.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
"$root/local/env.sh"

if [[ " $* " == *" --recipe"[\ =]"assessment "* ]]; then
  options=()
  while (($#)); do
    case $1 in
      --recipe) shift ;;
      --recipe=*) ;;
      *) options+=("$1") ;;
    esac
    shift
  done
  exec "$root/.venv/bin/python" "$root/recipes/assessment/run.py" ${options[@]+"${options[@]}"}
fi
exec "$root/.venv/bin/python" -m msdasr experiment "$@"
