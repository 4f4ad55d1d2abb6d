# Each schedule replaces the one before it. A valve is open only during one of its pulses,
# and never after expires_at. No pulses means: close every valve now.

std_msgs/Header header
uint64 number                           # counts up from 1 when the node is activated
builtin_interfaces/Time expires_at
builtin_interfaces/Time frame_stamp     # the newest frame on the map; zero if there is none
string state                            # working, disarmed, no_odometry, no_frames, no_gnss or too_slow
Pulse[] pulses
