# Each schedule replaces the one before it. Nothing fires after expires_at.

std_msgs/Header header
uint64 number                       # that of the SpraySchedule from the same step
builtin_interfaces/Time expires_at
Strike[] strikes
