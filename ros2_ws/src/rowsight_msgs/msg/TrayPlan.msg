# For display and records. Hands move only on the answer to a `stroke` request.
# Cells are numbered from 0, along the rows of the image.

uint8 HEALTHY = 0
uint8 WEAK = 1
uint8 EMPTY = 2
uint8 UNKNOWN = 3

std_msgs/Header header
uint32 tray_id
uint16 photo
string state            # ready, refused, finished or cancelled
string cause            # of a refusal, with the operator's text
string text
uint16 columns
uint8[] grades
Stroke[] strokes
int16[] refill          # the skipped cells
int16[] unconfirmed     # sent as picks, and never acknowledged
