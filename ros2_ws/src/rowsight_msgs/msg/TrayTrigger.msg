# Asks for a photo of the tray that is under the camera now.

std_msgs/Header header  # if it is stamped, it is ignored a second later
uint32 tray_id          # from 1, and new for each tray
uint16 photo            # the same number again is a repeat; a higher one asks for a new photo
