# Sourced: makes an empty environment in $work/env, which is removed on exit.
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH NUMBA_CACHE_DIR XDG_CACHE_HOME

"$python" -m venv --without-pip "$work/env"
packages=$(echo "$work"/env/lib/python*/site-packages)
# PyTorch alone is borrowed from $python, so every other dependency has to be declared.
theirs=$("$python" -c 'import importlib.metadata as m; print(m.distribution("torch").locate_file(""))')
ln -s "$theirs"/{torch,torchgen,functorch,torch-*.dist-info} "$packages"

pip_install() {
    "$python" -m pip --python "$work/env/bin/python" install --quiet --no-compile "$@"
}
