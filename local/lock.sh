#!/usr/bin/env bash
# Rewrites the lock files from pyproject.toml, for every system. --upgrade takes the latest releases.
set -euo pipefail
cd "$(dirname "$0")/.."
options=(--quiet --universal --python-version "$(cat .python-version)" --no-header --no-annotate "$@")
.venv/bin/uv pip compile "${options[@]}" pyproject.toml --extra dev -o requirements-dev.lock
.venv/bin/uv pip compile "${options[@]}" pyproject.toml -c requirements-dev.lock -o requirements.lock
