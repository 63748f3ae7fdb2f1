# Small models that really learn, on a corpus that the first stage synthesises.
extends: paper
out: outputs/demo
# The mcorec models are so small that a second core serves their loader better.
compute: {loader_workers: 1, threads_by_track: {mcorec: 1}, checkpoint_minutes: 1}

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
  judges!:  # a language model small enough for the demo cannot judge topics
    embeddings: {embeddings: {}}
  judgements!:
    train: {embeddings: [active-pairs, all-pairs]}
    reference: {embeddings: [active-pairs, all-pairs]}
    spoilt: {embeddings: [active-pairs, all-pairs]}
    recognised:
      embeddings: {judge: embeddings, decoding: system2, asks: [active-pairs, all-pairs]}
  groupings!:
    overlap: {times: asd, min_similarity: 0.7}
    overlap-cues: {times: cues, min_similarity: 0.7}
    pairwise: {method: pairwise, judge: embeddings, min_similarity: null}
    hybrid: {method: hybrid, judge: embeddings, min_similarity: null}
    fused: {method: fused, judges: [embeddings]}
  word_errors: {dev: [0, 0.25, 0.5]}
  robustness:
    robustness: [overlap-cues, pairwise, hybrid, fused]
  ablations!:
    system2: {decoding: system2, grouping: overlap}
    audio-only: {decoding: audio-only, grouping: overlap, control: true}
    video-only: {decoding: video-only, grouping: overlap, control: true}
    group-overlap: {decoding: system2, grouping: overlap-cues}
    group-pairwise: {decoding: system2, grouping: pairwise}
    group-hybrid: {decoding: system2, grouping: hybrid}
    group-fused: {decoding: system2, grouping: fused}
    group-fused-reference: {decoding: system2, grouping: fused, transcripts: reference, control: true}

mlcslm:
  synthesise:
    conversations:
      voice_source: rhasspy/piper-voices
      varieties:
        English/American:
          en/en_US/ljspeech/medium/en_US-ljspeech-medium: 205
          en/en_US/john/medium/en_US-john-medium: 115
        English/British:
          en/en_GB/cori/high/en_GB-cori-high: 195
      topics: 6
      takes: 1
      splits:
        train: [{count: 120, seconds: [15, 30]}, {count: 2, seconds: [120, 180]}]
        dev: [{count: 24, seconds: [15, 30]}, {count: 2, seconds: [170, 190]}]
        eval: [{count: 8, seconds: [15, 30]}]
      level_spread_db: 6
      noise_db: [-30, -20]
      unlabelled_share: 0.15
  datasets:
    train: {path: outputs/demo/conversations/train}
    dev: {path: outputs/demo/conversations/dev}
    eval: {path: outputs/demo/conversations/eval}

longform:
  backbones:
    base!: {kind: whisper, source: openai/whisper-tiny}
  models:
    lora: {gradient_checkpointing: false, mask: true, hold_words: 0.4}
    lora-crop: {gradient_checkpointing: false, mask: true, hold_words: 0.4}
  lora: {rank: 16, alpha: 32, dropout: 0}
  schedules:
    # Short, since the sentences are formulaic and would bias the decoder on real speech.
    tuning!: {steps: 20, batch_size: 2, rates: {lora: 1.0e-3}, warmup_steps: 4, decay: linear, ema_decay: 0.8}
  optimiser: {betas: [0.9, 0.98], precision: 32-true}
  decode: {batch_size: 12}

qa:
  questions:
    dev: outputs/demo/qa/questions/dev.jsonl
    eval: outputs/demo/qa/questions/eval.jsonl
  written:
    dev: {dataset: dev, labels: outputs/demo/conversations/dev, generator: measured}
    # As in the challenge: options twice as long, and half of the questions in another language.
    eval:
      dataset: eval
      labels: outputs/demo/conversations/withheld
      generator: measured
      languages: {en: 2, es: 1, fr: 1}
      option_chars: 48
  generators!:
    measured: {kind: measured, per_recording: 18}
  rewriters!:
    wordings: {kind: wordings}
  generated:
    generated: {generator: measured, planted: 40}
  # Filtering takes four minutes on one core, so it and matching are left to demo-full.
  filtered!: {}
  matched!: {}

  keep_encodings: true
  # So small a model learns to say an option, but not to pick one from a list.
  chats!:
    plain: {answer: text, list_options: false}
    tagged: {answer: text, list_options: false, tagged: true}
  bases!:
    base:
      chat: plain
      backbone:
        kind: whisper_llm
        source: HuggingFaceTB/SmolLM2-135M-Instruct
        encoder: openai/whisper-tiny
        layers: 1 # of 30; with all, answering dev four times would alone take most of the time
  lora: {rank: 16, dropout: 0}
  schedules!:
    tune: {epochs: 2, rates: {lora: 0.01, aligner: 0.008}, batch_size: 18, warmup_steps: 5, decay: linear}
    more: {steps: 60, rates: {lora: 0.005, aligner: 0.004}, batch_size: 18, warmup_steps: 5, decay: linear}
  optimiser: {method: muon, betas: [0.9, 0.98], weight_decay: 0, precision: 32-true}
  models!:
    generated: {init: base, pool: generated, chat: plain, schedule: tune, pack: 9}
    tagged: {init: generated, pool: generated, chat: tagged, schedule: more, pack: 9}
  answers!:
    base: {model: base, answering: scored}
    generated: {model: generated, answering: scored}
    tagged: {model: tagged, answering: scored}
  silences:
    silent: {seconds: 30}
  ablations!:
    base: {answers: answers/base}
    generated: {answers: answers/generated}
    tagged: {answers: answers/tagged}
    silent: {answers: silences/silent}

builds_on:
  mcorec: {audio-only: system2, video-only: system2, group-fused-reference: group-fused}
  qa: {tagged: generated}
repeats:
  qa: {ablations: [generated, tagged]}
