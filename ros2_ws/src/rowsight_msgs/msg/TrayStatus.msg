uint8 ALARM_REFILL = 1
uint8 ALARM_REFUSED = 2
uint8 ALARM_UNCONFIRMED = 4

std_msgs/Header header
bool simulated          # the node runs under use_sim_time
bool armed
string hold             # why no stroke may be made; empty if one may
uint8 alarms
uint32 refused_tray_id  # 0 if none
string cause
uint32[] queue          # the first is at the hands
uint32 refill_tray_id   # the newest tray that is graded and not started; 0 if none
int16[] refill          # its skipped cells, numbered from 0 along the rows of the image
