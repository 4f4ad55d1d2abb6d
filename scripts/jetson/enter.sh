#!/usr/bin/env bash
# Runs a command with ROS 2, the venv in ROWSIGHT_HOME, and the nodes built there.
home=${ROWSIGHT_HOME:-/opt/rowsight}
export PATH=$home/bin:$PATH
# shellcheck source=/dev/null
source "$home/ros/setup.bash" && exec "$@"
