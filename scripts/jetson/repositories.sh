#!/usr/bin/env bash
# As root: installs ROS 2 and, where it is missing, TensorRT, from their makers' repositories.
# Usage: repositories.sh ROS_DISTRO JETSON_LINUX_RELEASE, as in: jazzy r39.2
set -euo pipefail
distro=${1:?give the ROS distribution} release=${2:?give the Jetson Linux release}
export DEBIAN_FRONTEND=noninteractive
install() { apt-get install --yes --no-install-recommends "$@"; }

add_repository() {  # name, key's address, source
  curl --fail --silent --show-error --location "$2" | gpg --dearmor --yes -o "/usr/share/keyrings/$1.gpg"
  echo "deb [signed-by=/usr/share/keyrings/$1.gpg] $3 main" >"/etc/apt/sources.list.d/$1.list"
  apt-get update
}

apt-get update
install ca-certificates curl gnupg lsb-release
if ! apt-cache show python3-libnvinfer >/dev/null 2>&1; then
  nvidia=https://repo.download.nvidia.com/jetson
  add_repository jetson "$nvidia/jetson-ota-public.asc" "$nvidia/common $release"
fi
if ! apt-cache show "ros-$distro-ros-core" >/dev/null 2>&1; then
  add_repository ros2 https://raw.githubusercontent.com/ros/rosdistro/master/ros.key \
    "http://packages.ros.org/ros2/ubuntu $(lsb_release --codename --short)"
fi
install python3-libnvinfer "ros-$distro-ros-core" "ros-$distro-ros2bag" \
  "ros-$distro-rosbag2-storage-default-plugins"
