#!/usr/bin/env bash
# Succeeds while the nodes that start.sh started are working.
exec python -m rowsight_ros.health --config "$ROWSIGHT_CONFIG" --namespace "${ROWSIGHT_NAMESPACE:-}"
