# An invented cabling. Link 0x5100 has three e-links on two modules; the third has no pads.
timeOffset: 1000
readoutMap:
  0x5100:
    - [21000, 53001, 53002]
    - [1, 2, 3, 4]
  0x5101:
    - [15999]
channelMap:
  20736:
    -
      - [7, 23, 6, 22, 5, 3, 21, 4, 2, 20, 19, 1, 0, 18, 17, 16]
      - [100, 0x1065]
    -
      - [9]
  0x5101:
    - [[300]]
elinkTimeOffset:
  0x5100: [500, 500, 500]
