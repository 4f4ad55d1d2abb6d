# A real machine starts from a copy of this. docs/config.md lists every key, and
# docs/commissioning.md the steps. It cannot be armed until `rowsight calibrate` has measured it.
format_version: 1

crop: sugar-beet
model: sugar-beet
# acknowledge_model: sugar-beet   # a starter model arms only if it is named here

camera:
  rgb:
    topic: /camera/rgb/image_raw
  nir:
    topic: /camera/nir/image_raw
  mount:
    x_mm: 300
    height_mm: 860            # from the lens to the ground, by tape measure

odometry:
  topic: /odom

boom:                         # rough figures will do, except for the width and the margin
  x_mm: -100
  nozzles_y_mm: [87.5, 62.5, 37.5, 12.5, -12.5, -37.5, -62.5, -87.5]
  spray_width_mm: 25
  open_lag_ms: 25
  close_lag_ms: 20
  crop_margin_mm: 20

valves:                       # leave this out if a driver of your own switches them
  interface: socketcan
  channel: can0
