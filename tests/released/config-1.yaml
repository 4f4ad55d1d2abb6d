# The simulated machine of `make demo`, `rowsight demo` and `rowsight simulate`.
# Copy it to describe your own; docs/config.md lists every key.
format_version: 1

crop: sugar-beet
model: sugar-beet

camera:                       # calibration comes from each sensor's CameraInfo
  rgb:
    topic: /camera/rgb/image_raw
  nir:
    topic: /camera/nir/image_raw
  mount:                      # straight down, the image's top to the front
    x_mm: 300
    height_mm: 860

boom:
  x_mm: -100
  nozzles_y_mm: [212.5, 187.5, 162.5, 137.5, 112.5, 87.5, 62.5, 37.5, 12.5,
                 -12.5, -37.5, -62.5, -87.5, -112.5, -137.5, -162.5, -187.5, -212.5]
  spray_width_mm: 25
  open_lag_ms: 25
  close_lag_ms: 20
  crop_margin_mm: 15
