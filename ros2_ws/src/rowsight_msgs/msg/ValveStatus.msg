# From the valve bridge to the weeding node, every 25 ms.

std_msgs/Header header
uint64 ticket                       # random, and new after each fault and each disarming
bool dry_run
string fault                        # what keeps the bridge from driving valves now
string last_trip                    # why the ticket was last withdrawn
