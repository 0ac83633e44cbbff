# Invented stations for two modules of TOF type 0.
NbSm: [2, 0]
NbRpc: [2, 3]
rpcs:
  - [{trackingStationId: 0, sigVel: 16}, {trackingStationId: 1}, {trackingStationId: -1}, {trackingStationId: 2}]
  - []
