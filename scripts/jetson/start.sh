#!/usr/bin/env bash
# Starts the machine that ROWSIGHT_CONFIG describes. Arguments go to its launch file.
set -euo pipefail
config=${ROWSIGHT_CONFIG:?name the config file}

rowsight engine --config "$config"
job=$(python -c 'import sys; from rowsight.config_file import job_of; print(job_of(sys.argv[1]))' "$config")
exec ros2 launch rowsight_ros "$job.launch.py" "config:=$config" \
  ${ROWSIGHT_NAMESPACE:+"namespace:=$ROWSIGHT_NAMESPACE"} "$@"
