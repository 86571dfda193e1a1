# UltraSemiNet on a small network, sized for minutes on a laptop's CPU.
base: paper
steps: 2000
labelled_batch: 8
unlabelled_batch: 3
unlabelled_from: 0.4
views: [identity, mirror, flip]
network:
  encoder: mobilenetv4_conv_small
  size: [160, 224]
  decoder_channels: [64, 48, 24]
  convolutions: 1
  head_bias: -2
  head_gain: 5
optimiser:
  learning_rate: 0.001
  weight_decay: 0.01
teacher:
  refresh_statistics: true
augment:
  shading: 0.3
  rotation: 25
  zoom: 0.25
  stretch: 0.1
  shift: 0.08
sat:
  anchors: 32
pcm:
  stride: 8
validation:
  every: 100
prior:
  weight: 0.001
  max_steps: 400
  generator_every: 2
  width: 8
  learning_rate: 0.001
  damaged: 0.875
lesion:
  steps: 1500
  calibration: {edge: true}  # not for heads: their quality limits assume one temperature
  views: [identity, mirror]  # depth matters: a lesion casts its shadow downward
  labelled_batch: 6
  unlabelled_batch: 6
  unlabelled_from: 0.2
  network: {encoder: convnext_atto, encoder_rate: 0.4, size: [160, 160], head_bias: 0, head_gain: 1}
  augment:
    elastic: 0.025
    shading: 0.2
    depth_gain: 0.4
    shadow: 0.3
    rotation: 15
    zoom: 0.45
    stretch: 0.25
    shift: 0.12
    cutmix: 0.5
  sat: {enabled: false}  # on lesions it lowered validation Dice, and PCM changed nothing
  pcm: {enabled: false}
  validation: {early_stopping: false}  # a lesion's Dice is too noisy to choose a teacher by
