# An invented cabling. Channels 2n and 2n + 1 of FASP 0 are the tilted and the rectangular side of pad n.
timeOffset: 100
readoutMap:
  0xa000: {moduleId: 0x5, fiberId: 0}
  0xa001: {moduleId: 0x135, fiberId: 1}
channelMap:
  0xa000:
    0: &fasp
      - {address: 0, mask: false, toff: 0, thres: 0}
      - {address: 1, mask: false, toff: 0, thres: 0}
      - {address: -2, mask: true, toff: 0, thres: 0}
      - {address: 3, mask: false, toff: 0, thres: 0}
      - {address: -4, mask: false, toff: 0, thres: 0}
      - {address: 5, mask: false, toff: 0, thres: 0}
      - {address: -6, mask: false, toff: 0, thres: 0}
      - {address: 7, mask: false, toff: 0, thres: 0}
      - {address: -8, mask: false, toff: 0, thres: 0}
      - {address: 9, mask: false, toff: 0, thres: 0}
      - {address: -10, mask: false, toff: 0, thres: 0}
      - {address: 11, mask: false, toff: 0, thres: 0}
      - {address: -12, mask: false, toff: 0, thres: 0}
      - {address: 13, mask: false, toff: 0, thres: 0}
      - {address: -14, mask: false, toff: -2, thres: 0}
      - {address: 15, mask: false, toff: 3, thres: 0}
  0xa001:
    36: *fasp
