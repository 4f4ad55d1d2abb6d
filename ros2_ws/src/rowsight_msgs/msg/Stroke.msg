uint16 number           # from 1
uint16 row              # from 1, in the order that rows reach the hands
uint16 shift            # by how many cells the hands have moved along the row
int16[] cells           # for each hand; -1 if it has none
uint32 picks            # bit 0 is the first hand: 1 picks, 0 skips
