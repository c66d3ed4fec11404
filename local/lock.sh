#!/usr/bin/env bash
# Rewrites the lock files from pyproject.toml, for every system and Python 3.11 or later.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(--quiet --universal --python-version 3.11 --no-header --no-annotate "$@")
.venv/bin/uv pip compile "${options[@]}" pyproject.toml -o requirements.lock
.venv/bin/uv pip compile "${options[@]}" pyproject.toml --extra dev -c requirements.lock -o requirements-dev.lock
