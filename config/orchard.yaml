# A camera that faces a row of apple trees, for `rowsight demo orchard` and as the start of your
# own. docs/config.md lists every key.
format_version: 1
job: orchard

model: apple

camera:
  rgb:
    topic: /camera/color/image_raw
  depth_topic: /camera/aligned_depth_to_color/image_raw  # leave it out if there is none
