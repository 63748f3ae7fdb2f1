# Small models that really learn, on a corpus that the first stage synthesises.
extends: paper
out: outputs/demo
compute: {loader_workers: 1, threads: 1, checkpoint_minutes: 1}

synthesise:
  corpus:
    voice_source: rhasspy/piper-voices
    voices:
      en/en_US/ljspeech/medium/en_US-ljspeech-medium: 205
      en/en_US/john/medium/en_US-john-medium: 115
    topics: 6
    takes: 2
    train_speakers: 12
    unseen_speakers: 4
    clips: 800
    recordings:
      counts: {train: 12, dev: 8, eval: 2}
      seconds: 30
      groups: [[2, 2], [2, 3], [2, 2], [2, 2, 2]]
      level_spread_db: 6
      noise_db: [-25, -15]
      gaps_per_minute: 1.5
    faults:
      train: {swaps_within: 1, swaps_across: 1, foreign: 1}
      dev: {swaps_across: 1}
    meetings: {count: 6, seconds: 30, teams: 4, people: 3, level_spread_db: 6, noise_db: [-25, -15]}

mcorec:
  frame_size: 16
  crops!: {}
  datasets!:
    clips: {reader: lrs3, path: outputs/demo/corpus/lrs3/trainval, role: train}
    train: {reader: mcorec, path: outputs/demo/corpus/mcorec/train, role: train}
    dev: {reader: mcorec, path: outputs/demo/corpus/mcorec/dev, role: dev}
    eval: {reader: mcorec, path: outputs/demo/corpus/mcorec/eval, role: eval, packed: false}
  cleaned!:
    train-clean: {dataset: train}
    dev-clean: {dataset: dev}

  sets!:
    clips:
      parts:
        clips: {datasets: [clips]}
    lips:
      parts:
        clips: {datasets: [clips]}
        recordings: {datasets: [train-clean], window_seconds: 5}
    mixtures:
      parts:
        mixtures:
          datasets: [clips]
          mixtures:
            counts: {2: 5000, 3: 1500, 4: 100}
            clip_seconds: [0, 10]
            quieter_db: [0, 6]
            silent_face_share: 0.1
            distinct_speakers: true
            stagger: true
    recordings:
      parts:
        recordings: {datasets: [train-clean], window_seconds: 4}

  imports!: {}
  audio_backbone: backbone
  backbones:
    backbone:
      set: clips
      schedule: backbone
      augment: light
      tokens: 400
      attention_reach: 8
      shape:
        mel_bins: 40
        subsampling_channels: 16
        width: 64
        layers: 2
        heads: 2
        feed_forward: 128
        kernel: 9
        joint_width: 64
        predictor_layers: 1
        dropout: 0
  lips:
    lips:
      set: lips
      schedule: lips
      augment: light
      shape:
        frame_size: 16
        crop_size: 12
        channels: [16, 32]
        blocks: 1
        width: 64
        layers: 1
        heads: 2
        feed_forward: 128
        position_kernel: 15
        position_groups: 4
        dropout: 0
        chunk_frames: 500
        attention_reach: 12
  fusion: {dropout: 0, initial_audio_share: 0.8}
  fused!:
    fused: {lips: lips, set: mixtures, schedule: fusion, augment: light}
    fused-audio: {lips: lips, set: mixtures, schedule: fusion, augment: light, senses: [audio]}
    fused-video: {lips: lips, set: mixtures, schedule: fusion, augment: light, senses: [video]}
  tuned!:
    pretrained: {init: fused, set: mixtures, schedule: encoder, augment: light}
    pretrained-audio: {init: fused-audio, set: mixtures, schedule: encoder, augment: light}
    pretrained-video: {init: fused-video, set: mixtures, schedule: encoder, augment: light}
    system2: {init: pretrained, set: recordings, schedule: finetune, augment: light}
    audio-only: {init: pretrained-audio, set: recordings, schedule: finetune, augment: light}
    video-only: {init: pretrained-video, set: recordings, schedule: finetune, augment: light}

  schedules!:
    backbone:
      steps: 600
      rates: {encoder: 0.02, decoder: 0.02}
      warmup_steps: 20
      decay: linear
      batch_seconds: 20
    lips:
      steps: 700
      rates: {resnet: 0.015, transformer: 0.015, head: 0.015}
      warmup_steps: 20
      decay: linear
      batch_seconds: 20
    fusion: {steps: 100, rates: {fusion: 0.02}, warmup_steps: 5, decay: linear, batch_seconds: 24}
    encoder:
      steps: 900
      rates: {fusion: 0.01, encoder: 0.01, decoder: 0.01}
      warmup_steps: 20
      decay: linear
      batch_seconds: 24
    finetune:
      steps: 100
      rates: {fusion: 0.0015, encoder: 0.0015, decoder: 0.0015}
      warmup_steps: 10
      decay: linear
      batch_seconds: 32
  optimiser: {method: muon, precision: 32-true}
  loss: {omega: 0, ctc_weight: 0.5}
  augment:
    light: {join: 2, frequency_masks: 1, frequency_mask_bins: 6}

  decodings!:
    system2: {model: system2, decode: whole}
    audio-only: {model: audio-only, decode: whole}
    video-only: {model: video-only, decode: whole}
  ablations!:
    system2: {decoding: system2, grouping: overlap}
    audio-only: {decoding: audio-only, grouping: overlap, control: true}
    video-only: {decoding: video-only, grouping: overlap, control: true}
