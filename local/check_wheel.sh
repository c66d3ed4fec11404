#!/usr/bin/env bash
# Installs the package outside the checkout, from a wheel and from a git URL, and uses it as a user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
"$root/local/env.sh"
work=$(mktemp -d)
trap 'kill ${server:-} 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"

"$root/.venv/bin/python" -m venv env
pip=(env/bin/pip --quiet --disable-pip-version-check)
"${pip[@]}" wheel --no-deps --wheel-dir dist "$root"
"${pip[@]}" install --no-compile --constraint "$root/requirements.lock" dist/*.whl
if env/bin/pip list 2>/dev/null | grep -iE '^(nvidia|cuda)'; then
  echo "A plain install must pull no CUDA library." >&2
  exit 1
fi

env/bin/msdasr experiment --exp demo
mkdir takes
awk -F'\t' '$3 == "M01" && $5 == 1 && ++n <= 10 { print $2, $6 }' demo/demo/*/corpus/utterances.tsv |
  while read -r path text; do
    cp demo/demo/*/corpus/"$path" "takes/$text.wav"
    echo "$text $text" >>ref
  done
for model in encoder mfcc demo/models; do
  env/bin/msdasr adapt takes -o "profile-${model##*/}" --model "$model"
  env/bin/msdasr recognize takes/*.wav --profile "profile-${model##*/}" >hyp
  env/bin/msdasr score ref hyp --json | env/bin/python -c 'import json, sys; sys.exit(json.load(sys.stdin)["wer"] > 20)'
done

port=$(env/bin/python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
env/bin/msdasr serve --model mfcc --profiles profiles --port "$port" &
server=$!
curl --silent --noproxy '*' --retry 20 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port/" >locked
grep -q 'whole address' locked
curl --silent --fail --noproxy '*' --oauth2-bearer "$(cat profiles/.token)" "http://127.0.0.1:$port/" >page
grep -qi '<html' page

"${pip[@]}" install --no-compile --no-deps --target from-git "git+file://$root"
PYTHONPATH=from-git env/bin/python -m msdasr recognize takes/*.wav --profile profile-models | cmp - hyp
PYTHONPATH=from-git env/bin/python -m msdasr experiment --exp demo --stop-stage 1
echo "The wheel and the git URL both install and run."
