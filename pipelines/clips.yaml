# Real lips without the challenge data: your own mouth crops in LRS3's layout, under data/clips.
# Some sentences are held out, and MCoRec-style recordings are simulated from both parts.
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
  frame_size: 36
  datasets!:
    clips: {reader: lrs3, path: data/clips/trainval, share: [0, 0.92], role: train}
    train: {reader: mcorec, path: outputs/clips/corpus/train, role: train}
    dev: {reader: mcorec, path: outputs/clips/corpus/dev, role: dev}
  sets:
    clips:
      parts: &phrases
        clips: {datasets: [clips], phrase_words: [2, 8]}
    lips:
      parts!: *phrases
    mixtures:
      parts:
        mixtures:
          mixtures: {distinct_speakers: false}  # so that a corpus of one talker will do
  backbones:
    backbone: {shape: {subsampling_channels: 32}}
  lips:
    lips:
      augment: lips
      shape: {frame_size: 36, crop_size: 22, channels: [16, 32, 64], width: 96, feed_forward: 192, dropout: 0.1, skip_gaps: true}
  schedules:
    backbone: {steps: 1200}
    lips: {steps: 1600}
    encoder: {steps: 1700}
    finetune: {steps: 400, rates: {fusion: 0.003, encoder: 0.003, decoder: 0.003}}
  optimiser: {weight_decay: 0.05}
  augment:
    light: {crop_shift: 1, video_mask_frames: 14}
    lips: {join: 2, crop_shift: 1, video_mask_frames: 2}

# The other tracks are left out.
mlcslm: {synthesise!: {}, datasets!: {}, sets!: {}}
longform: {backbones!: {}, models!: {}, decodings!: {}, ablations!: {}, rank_by: []}
qa:
  written!: {}
  generated!: {}
  rank_by: []
  bases!: {}
  models!: {}
  answers!: {}
  silences!: {}
  ablations!: {}
