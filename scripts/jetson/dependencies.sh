#!/usr/bin/env bash
# As root: installs the build tools, and all that the two package.xml files name.
# Usage: dependencies.sh ROS_DISTRO
set -euo pipefail
distro=${1:?give the ROS distribution}
cd "$(dirname "$0")/../.."
export DEBIAN_FRONTEND=noninteractive

apt-get update
apt-get install --yes --no-install-recommends \
  cmake g++ make python3-colcon-common-extensions python3-rosdep python3-venv
[ -d /etc/ros/rosdep/sources.list.d ] || rosdep init
rosdep update --rosdistro "$distro"
rosdep install --default-yes --from-paths ros2_ws/src --ignore-src --rosdistro "$distro"
