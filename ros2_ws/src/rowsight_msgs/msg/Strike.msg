# When and where to trigger the point tool. Its lag is already taken off.

uint32 plant_id                     # fire once for each id, however many schedules name it
builtin_interfaces/Time fire_at
geometry_msgs/Point position        # where the weed's centre is when the strike lands
