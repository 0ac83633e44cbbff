# An event configuration with every key.
trigger:
  detector: TOF
  window: 20.5
  threshold: 6
  deadtime: 50
eventbuilder:
  BMON: [-50, 50]
  STS: [-60, 60]
  TOF: [-2.5e1, 60]
  RICH: [-60, 60]
selector:
  minDigis: {BMON: 1, STS: 2}
  minLayers:
    STS: 1
    TOF: 2
  maskedChannels:
    BMON: [0x00002806, 4204550]
