# For tests: the paper's classes, optimiser, augmentation and selection, too small to learn anything.
extends: demo
out: outputs/smoke
compute: {loader_workers: 0, threads: 1}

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
  word_errors: {dev: [0, 0.3]}
  groupings!:
    overlap: {times: asd, min_similarity: 0.7}
    fused: {method: fused, judges: [embeddings]}
  robustness:
    robustness: [overlap, fused]
  ablations!:
    system2: {decoding: system2, grouping: fused}
    per-asd-segment: {decoding: per-asd-segment, grouping: overlap, control: true}

mlcslm:
  synthesise:
    conversations:
      # One quick voice stands in for both varieties.
      varieties!:
        English/American: &john {en/en_US/john/medium/en_US-john-medium: 115}
        English/British: *john
      topics: 2
      splits:
        train: [{count: 6, seconds: [8, 12]}]
        dev: [{count: 4, seconds: [8, 12]}]
        eval: [{count: 2, seconds: [8, 12]}]
      unlabelled_share: 0.5
  datasets:
    train: {path: outputs/smoke/conversations/train}
    dev: {path: outputs/smoke/conversations/dev}
    eval: {path: outputs/smoke/conversations/eval}

longform:
  backbones:
    base!: {kind: vibevoice, random: {hidden_size: 64, max_position_embeddings: 1024}}
  lora: {rank: 8, alpha: 16, dropout: 0.05}
  schedules:
    tuning!: {steps: 24, batch_size: 1, global_batch: 2, rates: {lora: 1.0e-2}, warmup_steps: 1, decay: linear, ema_decay: 0.5}
  optimiser: {precision: 32-true}
  models!:
    lora-crop: {backbone: base, set: train, schedule: tuning, gradient_checkpointing: true, crop: true, mask: false}
  decode: {temperatures: [0.2]}
  decodings!:
    lora-crop-ema: {model: lora-crop, ema: true}
  ablations!:
    alternate: {decoding: lora-crop-ema, alternate: true, control: true}
    lora-crop-ema: {decoding: lora-crop-ema}

qa:
  questions:
    dev: outputs/smoke/qa/questions/dev.jsonl
    eval: outputs/smoke/qa/questions/eval.jsonl
    max_matches: 0.5 # two topics have few words, so options often coincide
  written:
    dev: {labels: outputs/smoke/conversations/dev}
    eval: {labels: outputs/smoke/conversations/withheld}
  generators:
    # Recordings of two sentences seldom have a wide margin, and these models learn nothing.
    measured: {per_recording: 9, margins: {semitones: 0.5, decibels: 0.3, ratio: 1.02, seconds: 0.1}}
  generated:
    generated: {planted: 3}
  filtered!:
    filtered: {pool: generated, model: filter, silence_seconds: 1, across_orders: true}
  matched!:
    matched: {pool: filtered, rewriter: wordings, max_growth: 20}

  keep_encodings: false
  chats!:
    plain: {answer: letter}
    tagged: {answer: letter, tagged: true}
  bases!:
    base: {chat: plain, backbone: {kind: qwen3_omni, source: null, dtype: bfloat16}}
    filter: {chat: plain, backbone: {kind: qwen25_omni, source: null}}
  lora: {rank: 2, alpha: 4, dropout: 0.05}
  schedules!:
    tune:
      steps: 2
      rates: {lora: 0.01, vit: 0.01, aligner: 0.01}
      batch_size: 4
      global_batch: 8
      warmup_share: 0.05
      decay: cosine
  optimiser: {method: adamw, precision: bf16-mixed}
  models!:
    tagged: {init: base, pool: matched, chat: tagged, schedule: tune, pack: 2, gradient_checkpointing: true}
  answers!:
    tagged: {model: tagged, answering: scored}
  ablations!:
    tagged: {answers: answers/tagged}
    silent: {answers: silences/silent}

builds_on:
  mcorec: {per-asd-segment: system2}
  longform: {alternate: lora-crop-ema}
repeats:
  longform: {ablations: [lora-crop-ema]}
  qa: {ablations: [tagged]}
