# ONNX Runtime and the ROS 2 wheels have no build for 3.15 yet. A sourced ROS 2 needs its own Python.
PINNED_PYTHON := $(if $(ROS_DISTRO),,$(shell command -v python$(file < .python-version)))
PYTHON ?= $(or $(PINNED_PYTHON),python3)
JOB ?= weeding
PIP := .venv/bin/python -m pip install -qq
ROS := scripts/ros/run.sh

COMMA := ,

# A sourced ROS 2 brings rclpy and colcon from the system, built against numpy 1.
VENV_OPTIONS := $(if $(ROS_DISTRO),--system-site-packages)
EXTRAS := openvino$(if $(ROS_DISTRO),$(COMMA)robot)
ROBOT_PYTHON ?= /usr/bin/python3
ROBOT_TESTS ?= tests/camera tests/inference/test_models.py
ROBOT := .venv-robot-$(notdir $(ROBOT_PYTHON))
HAS_CV_BRIDGE := $(shell $(ROBOT_PYTHON) -c 'from importlib.util import find_spec; print(find_spec("cv_bridge") and 1 or "")' 2>/dev/null)
ROS_SOURCES := $(shell find ros2_ws/src scripts/ros launch -type f -not -path '*/__pycache__/*')

# The workspace builds while torch installs.
MAKEFLAGS += --jobs=2
# Torch is installed uncompiled. With this set, each process would compile it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo lint test test-offline test-robot sweep benchmark

setup: .venv/.development .venv/.workspace

demo: .venv/.workspace
	@$(ROS) python -m rowsight_ros.demo $(ARGS)

lint: .venv/.development
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache
	.venv/bin/mypy

test: lint test-offline $(if $(HAS_CV_BRIDGE),test-robot)
	$(ROS) pytest tests/ros ros2_ws/src/rowsight_ros/test $(ARGS)  # alone, as they run in real time

test-offline: setup
	OMP_NUM_THREADS=1 $(ROS) pytest --ignore tests/ros --numprocesses 2 --dist worksteal $(ARGS)

test-robot: $(ROBOT)/.installed  # on numpy 1 and OpenCV 4, installed as on a robot
	PYTHONPATH=src:$$PYTHONPATH $(ROBOT)/bin/python -m pytest $(ROBOT_TESTS) $(ARGS)

sweep: .venv/.workspace
	@$(ROS) python benchmarks/sweep.py $(ARGS)

benchmark: .venv-peers/.installed
	@.venv-peers/bin/python benchmarks/$(JOB).py $(ARGS)

.venv/.runtime: pyproject.toml
	@echo "Installing Rowsight into .venv"
	@$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	@$(PIP) -e '.[$(EXTRAS)]'
	@.venv/bin/python -m compileall -q src training
	@touch $@

.venv/.ros: .venv/.runtime scripts/ros/install.sh $(wildcard scripts/ros/*.txt)
	@scripts/ros/install.sh
	@touch $@

.venv/.development: .venv/.ros
	@echo "Installing torch and the test tools (several GB)"
	@$(PIP) --no-compile -e '.[$(EXTRAS),synthesis,dev]'
	@touch $@

.venv/.workspace: .venv/.ros $(ROS_SOURCES)
	@MAKEFLAGS= scripts/ros/build.sh
	@touch $@

$(ROBOT)/.installed: pyproject.toml scripts/jetson/python.sh
	@PIP_COMPILE=no PYTHON=$(ROBOT_PYTHON) scripts/jetson/python.sh $(ROBOT)
	@$(ROBOT)/bin/python -m pip install -qq --no-compile 'numpy<2' hypothesis openvino pytest
	@touch $@

.venv-peers/.installed: pyproject.toml benchmarks/requirements.txt
	@echo "Installing the peers into .venv-peers (several GB)"
	@$(PYTHON) -m venv .venv-peers
	@.venv-peers/bin/python -m pip install -qq -e '.[openvino]' -r benchmarks/requirements.txt
	@touch $@
