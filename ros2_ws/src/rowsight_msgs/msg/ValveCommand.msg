# From the weeding node to the valve bridge, at every step of the controller.

uint64 ticket                       # the bridge's, at the time of arming; 0 while disarmed
SpraySchedule schedule
