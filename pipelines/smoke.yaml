# For tests: the paper's classes, optimiser, augmentation and selection, too small to learn anything.
extends: demo
out: outputs/smoke
compute: {loader_workers: 0}

synthesise:
  corpus:
    voices!: {en/en_US/john/medium/en_US-john-medium: 115}
    topics: 2
    takes: 1
    train_speakers: 4
    unseen_speakers: 1
    clips: 16
    recordings: {counts: {train: 2, dev: 2, eval: 1}, seconds: 12, groups: [[2, 2]], gaps_per_minute: 6}
    faults!: {}
    meetings: {count: 2, seconds: 10, teams: 2, people: 2}

mcorec:
  datasets:
    clips: {path: outputs/smoke/corpus/lrs3/trainval, packed: false}
    train: {path: outputs/smoke/corpus/mcorec/train}
    dev: {path: outputs/smoke/corpus/mcorec/dev}
    eval: {path: outputs/smoke/corpus/mcorec/eval}
    ami: {reader: ami, path: outputs/smoke/corpus/ami, role: train, packed: false}
  sets:
    mixtures:
      parts:
        mixtures:
          mixtures: {counts: {2: 8, 3: 4, 4: 2}, silent_face_share: 0.5, stagger: false}
    recordings:
      parts:
        meetings:
          datasets: [ami]
          window_seconds: 4
          overlays: {hours: 0.005, meetings: [2, 2], seconds: 8, level_spread_db: 6}
      select_on: dev-clean

  backbones:
    backbone: {augment: train, attention_reach: null, shape: {width: 16, joint_width: 16, dropout: 0.1}}
  lips:
    lips: {set: clips, augment: train, shape: {width: 16, dropout: 0.1, attention_reach: null}}
  tuned_lips:
    tuned-lips: {init: lips, set: lips, schedule: lips, augment: train}
  fused!:
    fused: {lips: tuned-lips, set: mixtures, schedule: fusion, augment: train}
  tuned!:
    system2: {init: fused, set: recordings, schedule: finetune, augment: train}
  schedules:
    backbone: &short {steps: 4, warmup_steps: 2, decay: noam, batch_seconds: 8}
    lips: *short
    fusion: *short
    encoder: *short
    finetune: {<<: *short, select_every: 2}
  optimiser: {method: adamw, precision: bf16-mixed}
  loss: {omega: 0.3, ctc_weight: 0}

  decodings!:
    system2: {model: system2, decode: whole}
    per-asd-segment: {model: system2, decode: per-asd-segment}
  ablations!:
    system2: {decoding: system2, grouping: overlap}
    per-asd-segment: {decoding: per-asd-segment, grouping: overlap, control: true}
