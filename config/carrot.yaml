# A simulated micro-sprayer for one row of carrots, with a camera that sees what CWFID's did:
#   rowsight simulate weeding --config carrot --ground cwfid --out out/carrot
format_version: 1

crop: carrot
model: carrot

calibration:
  simulated: true

camera:
  rgb:
    topic: /camera/rgb/image_raw
    calibration: carrot/lens.yaml
  nir:
    topic: /camera/nir/image_raw
    calibration: carrot/lens.yaml
  mount:
    height_mm: 450

boom:
  x_mm: -100
  nozzles_y_mm: [37.5, 12.5, -12.5, -37.5]
  spray_width_mm: 25
  spray_length_mm: 5
  open_lag_ms: 12
  close_lag_ms: 10
  min_pulse_ms: 5
  crop_margin_mm: 10

map:
  cell_mm: 0.5
  # One doubtful leaf tip would close a whole lane. These two were chosen on training frames.
  min_weed_confidence: 0.5
  min_doubt_area_mm2: 150
