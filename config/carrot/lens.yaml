# An ideal lens that gives 9 px/mm from 450 mm.
image_width: 1296
image_height: 966
camera_matrix: [4050, 0, 647.5, 0, 4050, 482.5, 0, 0, 1]
