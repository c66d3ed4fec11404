#!/usr/bin/env bash
# Checks that a plain install finds a wheel of every dependency, on each system and Python that the README lists.
set -euo pipefail
cd "$(dirname "$0")/.."

failed=0
while read -r platform macos pythons; do
  for python in $pythons; do
    # docopt, which num2words needs, is pure Python and has no wheel.
    if pins=$(MACOSX_DEPLOYMENT_TARGET=$macos .venv/bin/uv pip compile pyproject.toml --quiet --no-header --no-annotate \
      --python .venv/bin/python --python-platform "$platform" --python-version "$python" \
      --only-binary :all: --no-binary docopt) && ! grep -iE '^(nvidia|cuda)' <<<"$pins"; then
      echo "Wheels resolve for $platform, Python $python."
    else
      echo "Wheels do not resolve for $platform, Python $python." >&2
      failed=1
    fi
  done
done <<END
x86_64-manylinux_2_28 13.0 3.11 3.14
aarch64-manylinux_2_28 13.0 3.11 3.14
x86_64-pc-windows-msvc 13.0 3.11 3.14
aarch64-apple-darwin 14.0 3.11 3.14
aarch64-apple-darwin 13.0 3.11 3.13
x86_64-apple-darwin 13.0 3.11 3.13
END
exit $failed
