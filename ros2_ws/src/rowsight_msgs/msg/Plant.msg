uint32 id                       # stays the same while the plant is on the map
string kind                     # crop, weed or uncertain
geometry_msgs/Point position    # the centre of its leaf area
float32 area_mm2
float32 confidence              # mean score for its kind, 0 to 1; for uncertain, for weed
string outcome                  # once its tool has passed a weed: sprayed, struck, or why not
