# The starter model. See napari_ultraseminet/inference/starter/MODEL_CARD.md.
base: supervised
steps: 9000
network:
  size: [192, 256]
  decoder_channels: [96, 64, 32]
  head_bias: 0
  head_gain: 1
validation:
  every: 500
  early_stopping: false  # the held-out subjects set the HC interval, so they choose nothing
  max_frames: 160
