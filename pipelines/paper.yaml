# The published system (BUT at CHiME-9 MCoRec, arXiv 2604.27436) on the real corpora under data/.
# Every other profile extends this one. A value marked "ours" is not published.
out: outputs/paper
code: src/manyvoices
seed: 1234
compute: {device: auto, loader_workers: 8, threads: null, checkpoint_minutes: 10}
synthesise: {}
simulate: {}
leaks: {allow: []}

mcorec:
  frame_size: 96
  crops:
    lrs3: {reader: lrs3, path: data/lrs3/pretrain}
    ami: {reader: ami, path: data/ami}
  datasets:
    avyt: {reader: avyt, path: data/avyt/avyt, role: train, packed: false}
    lrs3: {reader: manifest, path: outputs/paper/mcorec/mouths/lrs3, role: train, packed: false}
    ami: {reader: manifest, path: outputs/paper/mcorec/mouths/ami, role: train, packed: false}
    train: {reader: mcorec, path: data/mcorec/train, role: train}
    dev: {reader: mcorec, path: data/mcorec/dev, role: dev}
    eval: {reader: mcorec, path: data/mcorec/eval, role: eval, packed: false}
  cleaned:
    train-clean:
      dataset: train
      known_bad:
        - [session_26, spk_2]
        - [session_27, spk_0]
        - [session_28, spk_2]
        - [session_29, spk_2]
        - [session_30, spk_2]
    dev-clean:
      dataset: dev
      known_bad: [[session_54, spk_4], [session_55, spk_3]]
  report_on: dev
  select_on: dev-clean

  sets:
    mixtures:
      parts:
        mixtures:
          datasets: [avyt, lrs3]
          mixtures:
            counts: {2: 100000, 3: 100000, 4: 100000}  # the even split of 2 and 3 is ours
            clip_seconds: [5, 50]
            quieter_db: [0, 15]
            silent_face_share: 0.1  # ours
            distinct_speakers: true
    recordings:
      parts:
        recordings: &recordings {datasets: [train-clean], window_seconds: 50}
      select_on: dev-clean
    meetings:
      parts:
        meetings: &meetings
          datasets: [ami]
          window_seconds: 50
          overlays: {hours: 150, meetings: [2, 4], seconds: 360, level_spread_db: 6}  # last two ours
      select_on: dev-clean
    recordings-and-meetings:
      parts: {recordings: *recordings, meetings: *meetings}
      select_on: dev-clean

  imports:
    parakeet: {kind: parakeet, source: nvidia/parakeet-tdt-0.6b-v2}
    # The challenge baseline's AV-HuBERT, after and before its tuning on MCoRec.
    lips: {kind: av-hubert, source: MCoRecChallenge/MCoRec-baseline, member: avsr_cocktail_mcorec_finetune}
    lips-zero-shot: {kind: av-hubert, source: MCoRecChallenge/MCoRec-baseline, member: avsr_cocktail}
  local_imports: {}
  backbones: {}
  audio_backbone: parakeet
  lips: {}
  tuned_lips: {}
  fusion:
    variant: gate
    position: output
    after_subsampling: false
    dropout: 0.1
    initial_audio_share: 0.99  # ours
  fused:
    fused: {lips: lips, set: mixtures, schedule: fusion, augment: train}
    fused-zero-shot: {lips: lips-zero-shot, set: mixtures, schedule: fusion, augment: train}
    fused-on-recordings: {lips: lips, set: recordings, schedule: fusion, augment: train}
    fused-on-both: {lips: lips, set: recordings-and-meetings, schedule: fusion, augment: train}
  tuned:
    pretrained: {init: fused, set: mixtures, schedule: encoder, augment: train}
    pretrained-zero-shot: {init: fused-zero-shot, set: mixtures, schedule: encoder, augment: train}
    system1: {init: pretrained, set: recordings-and-meetings, schedule: finetune, augment: train}
    system2: {init: pretrained, set: recordings, schedule: finetune, augment: train}
    zero-shot: {init: pretrained-zero-shot, set: meetings, schedule: finetune, augment: train}
    no-pretraining: {init: fused-on-recordings, set: recordings, schedule: encoder, augment: train}
    no-pretraining-ami:
      {init: fused-on-both, set: recordings-and-meetings, schedule: encoder, augment: train}

  # Step counts are ours. A batch is 16 windows of 50 s, as in the released configuration.
  schedules:
    fusion: &schedule
      steps: 20000
      rates: {fusion: 2.5e-5}
      warmup_steps: 10000
      decay: noam
      batch_seconds: 800
      select_every: 1000
    encoder: {<<: *schedule, steps: 80000, rates: {fusion: 2.5e-5, encoder: 5.0e-6}}
    finetune: {<<: *schedule, rates: {fusion: 1.25e-5, encoder: 2.5e-6}}
  optimiser:
    {method: adamw, betas: [0.9, 0.98], weight_decay: 0.01, clip_norm: 1.0, precision: bf16-mixed}
  loss: {sigma: 0.02, omega: 0.1, ctc_weight: 0}
  augment:
    train:
      crop_shift: 4
      blur_sigma: [0.01, 0.5]
      rotation_share: 0.5
      rotation_degrees: [2, 10]
      brightness_share: 0.5
      brightness: [0.1, 1]
      video_mask_frames: 9
      wave_mask_samples: 5999
      frequency_masks: 2
      frequency_mask_bins: 27
      time_masks: 10
      time_mask_share: 0.05

  decode:
    whole: &decode  # the last three are ours
      {mode: whole, precision: float32, window_seconds: 400, context_seconds: 20, stall_seconds: 5}
    per-track: {<<: *decode, mode: per-track}
    per-asd-segment: {<<: *decode, mode: per-asd-segment}
  decodings:
    system2: {model: system2, decode: whole}
    system1: {model: system1, decode: whole}
    zero-shot: {model: zero-shot, decode: whole}
    no-pretraining: {model: no-pretraining, decode: whole}
    no-pretraining-ami: {model: no-pretraining-ami, decode: whole}
    per-track: {model: system2, decode: per-track}
    per-asd-segment: {model: system2, decode: per-asd-segment}
  cues: {pause_seconds: 0.8, longest_seconds: 15}
  groupings:
    overlap: {times: asd, min_similarity: 0.7}
  ablations:
    system2: {decoding: system2, grouping: overlap}
    system1: {decoding: system1, grouping: overlap}
    zero-shot: {decoding: zero-shot, grouping: overlap}
    no-pretraining: {decoding: no-pretraining, grouping: overlap}
    no-pretraining-ami: {decoding: no-pretraining-ami, grouping: overlap}
    per-track: {decoding: per-track, grouping: overlap}
    per-asd-segment: {decoding: per-asd-segment, grouping: overlap}
