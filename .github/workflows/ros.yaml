name: ROS 2

on: [push, pull_request]

permissions:
  contents: read

jobs:
  launch:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - name: Install as a robot does
        run: |
          scripts/jetson/dependencies.sh "$ROS_DISTRO"
          scripts/jetson/python.sh /opt/rowsight
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          scripts/jetson/workspace.sh /opt/rowsight
      - name: Test the launch files
        run: >-
          scripts/jetson/enter.sh python -m colcon test --base-paths ros2_ws/src
          --build-base /opt/rowsight/build --install-base /opt/rowsight/ros
          --packages-select rowsight_ros --return-code-on-test-failure
          --event-handlers console_direct+
      - name: Test images against this distribution's cv_bridge
        run: |
          /opt/rowsight/bin/pip install hypothesis
          PYTHONPATH=tests scripts/jetson/enter.sh python -m pytest tests/camera
