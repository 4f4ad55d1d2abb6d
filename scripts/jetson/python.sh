#!/usr/bin/env bash
# Makes a venv that sees the system's ROS 2 and TensorRT, and installs Rowsight there.
# Usage: python.sh VENV [CUDA_VERSION], as in: /opt/rowsight 13.2
set -euo pipefail
venv=${1:?give the folder to make} cuda=${2:-}
root=$(cd "$(dirname "$0")/../.." && pwd)

packages=("${root}[robot]")
# Newer bindings than the board's CUDA may need a newer driver.
[ -z "$cuda" ] || packages=("${root}[robot,gpu]" "cuda-python==$cuda.*")
"${PYTHON:-/usr/bin/python3}" -m venv --system-site-packages "$venv"
"$venv/bin/python" -m pip install -qq --no-cache-dir "${packages[@]}"
