# Starts Rowsight on a Jetson, now and at each boot. docs/jetson.md describes the .env file.
services:
  rowsight:
    build:
      context: .
      dockerfile: Dockerfile.jetson
      args:
        JETPACK: ${JETPACK:-7.2}
        UID: ${BOARD_UID:-1000}
    image: rowsight
    # Launch arguments follow, as in: [start.sh, "rgb_guid:=…", "nir_guid:=…"]
    command: [start.sh]
    restart: unless-stopped
    init: true
    stop_grace_period: 20s
    runtime: nvidia
    group_add: [video, "${RENDER_GID:?write the .env file of docs/jetson.md}"]
    network_mode: host  # CAN, the cameras, and DDS on 127.0.0.1
    ipc: host           # frames in shared memory
    environment:
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    volumes:
      - {type: bind, source: "${MACHINE:-./machine}", target: /machine}
      - engines:/var/cache/rowsight/engines
    logging:
      driver: local  # which caps its size

volumes:
  engines:
