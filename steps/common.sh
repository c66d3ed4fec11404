# Sourced by each step with the least number of arguments that it takes, then the arguments.
# Leaves those in $args without Kaldi's leading --nj and --cmd, and puts --nj in $nj.
least=$1
shift
nj=()
while [[ ${1:-} == --nj || ${1:-} == --cmd ]]; do
  [[ $1 == --nj ]] && nj=(--nj "$2")
  shift 2
done
if (($# < least)) || [[ $1 == --* ]]; then
  sed -n '2,3s/^# //p' "$0" >&2
  exit 2
fi
args=("$@")
PATH=$(cd "$(dirname "$0")/.." && pwd)/.venv/bin:$PATH

# train LEAVES GAUSSIANS DATA LANG EXP: a delta model, as EXP/model.msdasr and in Kaldi's own files.
train() {
  local lexicon=cmudict
  [[ -f $4/lexicon.txt ]] && lexicon=$4/lexicon.txt
  mkdir -p "$5"
  printf 'base = "conf/mini"\n[model]\nleaves = %d\ngaussians = %d\n' "$1" "$2" >"$5/settings.toml"
  msdasr train "$3" -o "$5/model.msdasr" --conf "$5/settings.toml" --lexicon "$lexicon" ${nj[@]+"${nj[@]}"}
  msdasr kaldi export --model "$5/model.msdasr" -o "$5"
}
