#!/usr/bin/env bash
# Rewrites the lock files from pyproject.toml, for every system and Python 3.11 or later. It needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(--quiet --universal --python-version 3.11 --no-header --no-annotate "$@")
uv pip compile "${options[@]}" pyproject.toml -o requirements.lock
uv pip compile "${options[@]}" pyproject.toml --extra dev -c requirements.lock -o requirements-dev.lock
