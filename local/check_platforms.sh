#!/usr/bin/env bash
# Checks that a plain install finds a wheel of every dependency, on each system that the README lists.
set -euo pipefail
cd "$(dirname "$0")/.."

failed=0
for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-pc-windows-msvc aarch64-apple-darwin; do
  # docopt, which num2words needs, is pure Python and has no wheel.
  if pins=$(MACOSX_DEPLOYMENT_TARGET=14.0 .venv/bin/uv pip compile pyproject.toml --quiet --no-header --no-annotate \
    --python .venv/bin/python --python-platform "$platform" --only-binary :all: --no-binary docopt) &&
    ! grep -iE '^(nvidia|cuda)' <<<"$pins"; then
    echo "Wheels resolve for $platform."
  else
    echo "Wheels do not resolve for $platform." >&2
    failed=1
  fi
done
exit $failed
