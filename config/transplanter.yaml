# A transplanter with six hands, for `rowsight demo trays` and as the start of your own.
# docs/config.md lists every key.
format_version: 1

model: seedling

camera:
  topic: /camera/image_raw

tray:                         # as the image shows it
  rows: 12
  columns: 6

hands:                        # check these on the machine: docs/trays.md says how
  first_edge: top             # the side of the image that reaches the hands first
  places: [1, 2, 3, 4, 5, 6]  # each hand's cell, from the image's left

modbus:
  host: 127.0.0.1             # give the address of the PLC's network to serve that
