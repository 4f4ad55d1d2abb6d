#!/usr/bin/env bash
# Builds ros2_ws with the environment in .venv, on a sourced ROS 2 or else on the pinned wheels.
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=$PWD/.venv
sources=(src) options=(-DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$venv/bin/python")

for tool in cmake g++; do
  command -v $tool >/dev/null || { echo "Building ROS messages needs $tool: install it." >&2; exit 1; }
done

if [ -z "${ROS_DISTRO:-}" ]; then
  sources+=(../scripts/ros/tf2_msgs ../scripts/ros/vision_msgs)
  options+=(-DCMAKE_PROJECT_INCLUDE="$PWD/scripts/ros/unity.cmake")
  export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
fi

echo "Building ros2_ws"
cd ros2_ws
PATH=$venv/bin:$PATH python -m colcon build --base-paths "${sources[@]}" \
  --cmake-args "${options[@]}" >"$venv/colcon.log" 2>&1 ||
  { cat "$venv/colcon.log" >&2; exit 1; }
"$venv/bin/python" -m compileall -q install
