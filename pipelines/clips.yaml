# Real lips without the challenge data: your own mouth crops in LRS3's layout, under data/clips.
# A tenth of the sentences is held out, and MCoRec-style recordings are simulated from both parts.
extends: demo
out: outputs/clips

synthesise!: {}
simulate:
  corpus:
    clips: {reader: lrs3, path: data/clips/trainval}
    shares: {train: [0, 0.92], dev: [0.92, 1]}
    recordings:
      counts: {train: 40, dev: 4}
      seconds: 40
      groups: [[2, 2], [2, 2], [2, 3], [2]]
      level_spread_db: 6
      noise_db: [-35, -20]
      gaps_per_minute: 1.5

mcorec:
  frame_size: 26
  datasets!:
    clips: {reader: lrs3, path: data/clips/trainval, share: [0, 0.92], role: train}
    train: {reader: mcorec, path: outputs/clips/corpus/train, role: train}
    dev: {reader: mcorec, path: outputs/clips/corpus/dev, role: dev}
  sets:
    lips:
      parts!:
        clips: {datasets: [clips]}
    mixtures:
      parts:
        mixtures:
          mixtures: {distinct_speakers: false}  # so that a corpus of one talker will do
  lips:
    lips:
      augment: lips
      shape: {frame_size: 26, crop_size: 22, channels: [16, 32, 64], width: 96, feed_forward: 192, dropout: 0.1}
  schedules:
    backbone: {steps: 700}
    lips: {steps: 2200}
    encoder: {steps: 1000}
    finetune: {steps: 600}
  optimiser: {weight_decay: 0.1}
  augment:
    light: {random_crop: true, video_mask_frames: 9}
    lips: {join: 2, random_crop: true, brightness_share: 0.5, brightness: [0.02, 0.3], video_mask_frames: 4}
