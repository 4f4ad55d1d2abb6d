#!/usr/bin/env bash
# With ROS 2 sourced: builds the ROS packages into VENV/ros, so that their nodes run in that venv.
# Usage: workspace.sh VENV
set -euo pipefail
venv=$(cd "${1:?give the venv}" && pwd)
sources=$(cd "$(dirname "$0")/../../ros2_ws/src" && pwd)

cd "$venv"
bin/python -m colcon build --base-paths "$sources" --install-base ros \
  --cmake-args -DPython3_EXECUTABLE="$venv/bin/python"
