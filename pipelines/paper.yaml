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
  datasets:
    lrs3: {reader: lrs3, path: data/lrs3/trainval, role: train, packed: false}
    train: {reader: mcorec, path: data/mcorec/train, role: train}
    dev: {reader: mcorec, path: data/mcorec/dev, role: dev}
    eval: {reader: mcorec, path: data/mcorec/eval, role: eval, packed: false}
  report_on: dev

  sets:
    mixtures:
      parts:
        mixtures:
          datasets: [lrs3]
          mixtures:
            counts: {2: 100000, 3: 100000, 4: 100000}
            clip_seconds: [5, 50]
            quieter_db: [0, 15]
            silent_face_share: 0.1  # ours
            distinct_speakers: true
    recordings:
      parts:
        recordings: {datasets: [train], window_seconds: 50}
      select_on: dev

  imports:
    parakeet: {kind: parakeet, source: nvidia/parakeet-tdt-0.6b-v2}
    av-hubert: {kind: av-hubert, source: nguyenvulebinh/avhubert_encoder_large_noise_pt_noise_ft_433h}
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
    fused: {lips: av-hubert, set: mixtures, schedule: fusion, augment: train}
  tuned:
    pretrained: {init: fused, set: mixtures, schedule: encoder, augment: train}
    system2: {init: pretrained, set: recordings, schedule: finetune, augment: train}

  # Step counts are ours. A batch is 16 windows of 50 s, as in the released configuration.
  schedules:
    fusion:
      {steps: 20000, rates: {fusion: 2.5e-5}, warmup_steps: 10000, decay: noam, batch_seconds: 800}
    encoder:
      steps: 80000
      rates: {fusion: 2.5e-5, encoder: 5.0e-6}
      warmup_steps: 10000
      decay: noam
      batch_seconds: 800
    finetune:
      steps: 20000
      rates: {fusion: 1.25e-5, encoder: 2.5e-6}
      warmup_steps: 10000
      decay: noam
      batch_seconds: 800
      select_every: 1000
  optimiser: {betas: [0.9, 0.98], weight_decay: 0.01, clip_norm: 1.0, precision: bf16-mixed}
  loss: {sigma: 0.02, omega: 0.1, ctc_weight: 0}
  augment:
    train:
      random_crop: true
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
    whole: {mode: whole, precision: float32, window_seconds: 400, context_seconds: 20}
  decodings:
    system2: {model: system2, decode: whole}
  cues: {pause_seconds: 0.8, longest_seconds: 15}
  groupings:
    overlap: {times: asd, min_similarity: 0.7}
  ablations:
    system2: {decoding: system2, grouping: overlap}
