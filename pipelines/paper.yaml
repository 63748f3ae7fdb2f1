# The published system (BUT at CHiME-9 MCoRec, arXiv 2604.27436) on the real corpora under data/.
# Every other profile extends this one. A value marked "ours" is not published.
out: outputs/paper
code: src/manyvoices
seed: 1234
subset: null  # or a share of the data, such as 0.01, for a rehearsal
compute:
  device: auto
  loader_workers: 8
  threads: null
  checkpoint_minutes: 10
  launcher: []  # one process; see docs/training.md for the published 16
  strategy: zero2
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
      global_batch: 12800  # not published: the released 16 x 50 s a device, on 16 devices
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

  fit_on: train-clean
  word_errors: {train: [0, 0.3], dev: [0, 0.1, 0.2, 0.3, 0.4, 0.5]}  # those for train are ours
  judges:
    embeddings:  # ours
      embeddings:
        model: Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9
        file: onnx/model_quantized.onnx
        min_words: 5
    llm:
      llm:
        {model: Qwen/Qwen3.5-122B-A10B, api_base: "http://127.0.0.1:8000/v1", temperature: 0, max_tokens: 8192}
  judgements:
    train: {embeddings: [active-pairs, all-pairs], llm: [active-pairs]}
    reference: {llm: [active-pairs, all-pairs, joint], embeddings: [active-pairs]}
    spoilt: {embeddings: [active-pairs, all-pairs], llm: [active-pairs, all-pairs]}
    recognised:
      embeddings: {judge: embeddings, decoding: system2, asks: [active-pairs]}
      llm: {judge: llm, decoding: system2, asks: [active-pairs, all-pairs, joint]}
  groupings:
    overlap: {times: asd, min_similarity: 0.7}
    overlap-cues: {times: cues, min_similarity: 0.7, pause_seconds: 1.5}
    overlap-labels: {times: cues, min_similarity: 0.6}
    joint: {method: joint, judge: llm}
    pairwise: {method: pairwise, judge: llm, min_similarity: 0.2}
    # The paper's 0.7 is a distance.
    hybrid: {method: hybrid, judge: llm, min_similarity: 0.3, passive: {times: cues, min_similarity: 0.7}}
    # The rest are ours. MCoRec's conversations have 2 to 4 people.
    pairwise-embeddings: {method: pairwise, judge: embeddings, min_similarity: null}
    hybrid-embeddings: {method: hybrid, judge: embeddings, min_similarity: null}
    fused: &fused {method: fused, judges: [embeddings], size_prior: [0.002, 0.45, 0.3, 0.25, 0.002]}
    fused-llm: {<<: *fused, judges: [embeddings, llm]}
  robustness:
    robustness: [overlap-cues, pairwise, hybrid, pairwise-embeddings, hybrid-embeddings, fused, fused-llm]
  ablations:
    system2: {decoding: system2, grouping: overlap}
    system1: {decoding: system1, grouping: overlap}
    zero-shot: {decoding: zero-shot, grouping: overlap}
    no-pretraining: {decoding: no-pretraining, grouping: overlap}
    no-pretraining-ami: {decoding: no-pretraining-ami, grouping: overlap}
    per-track: {decoding: per-track, grouping: overlap}
    per-asd-segment: {decoding: per-asd-segment, grouping: overlap}
    group-overlap: {decoding: system2, grouping: overlap-cues}
    group-joint: {decoding: system2, grouping: joint}
    group-pairwise: {decoding: system2, grouping: pairwise}
    group-hybrid: {decoding: system2, grouping: hybrid}
    group-fused: {decoding: system2, grouping: fused}
    group-fused-llm: {decoding: system2, grouping: fused-llm}
    group-overlap-reference: &reference
      {decoding: system2, grouping: overlap-labels, transcripts: reference, control: true}
    group-joint-reference: {<<: *reference, grouping: joint}
    group-pairwise-reference: {<<: *reference, grouping: pairwise}
    group-hybrid-reference: {<<: *reference, grouping: hybrid}
    group-fused-reference: {<<: *reference, grouping: fused}
    group-fused-llm-reference: {<<: *reference, grouping: fused-llm}
  rank_by: [joint_error_cleaned]  # the challenge's metric

mlcslm:
  synthesise: {}
  datasets:
    train: {reader: mlcslm, path: data/mlcslm/train, role: train, packed: false}
    dev: {reader: mlcslm, path: data/mlcslm/dev, role: dev, packed: false}
    eval: {reader: mlcslm, path: data/mlcslm/eval, role: eval, packed: false}
  sets:
    train: {datasets: [train]}

longform:
  backbones:
    base: {kind: vibevoice, source: microsoft/VibeVoice-ASR-HF}
  models:
    lora: {backbone: base, set: train, schedule: tuning, gradient_checkpointing: true, crop: false, mask: false}
    lora-crop: {backbone: base, set: train, schedule: tuning, gradient_checkpointing: true, crop: true, mask: false}
  lora: {rank: 32, alpha: 128, dropout: 0.05}
  schedules:
    tuning:
      epochs: 5
      batch_size: 1
      global_batch: 64  # 4 accumulated on each of 16 workers
      rates: {lora: 1.0e-4}
      warmup_share: 0.03
      decay: linear  # not published; the default of transformers' Trainer
      ema_decay: 0.99
  optimiser: {betas: [0.9, 0.999], weight_decay: 0.01, clip_norm: 1.0, precision: bf16-mixed}
  report_on: dev
  decode:
    precision: auto
    window_seconds: null  # the backbone's: one pass over a whole recording
    batch_size: 4
    temperatures: [0.2, 0.3, 0.4]
    seed: 0
    gap_seconds: 1.5
    speakers: {min: 2, max: 2, same_voice: 0.7}
  decodings:
    base: {model: base}
    lora: {model: lora}
    lora-crop: {model: lora-crop}
    lora-crop-ema: {model: lora-crop, ema: true}
    lora-ema: {model: lora, ema: true}
  normaliser: mlcslm-2025
  ablations:
    alternate: {decoding: base, alternate: true, control: true}
    base: {decoding: base}
    lora: {decoding: lora}
    lora-crop: {decoding: lora-crop}
    lora-crop-ema: {decoding: lora-crop-ema}
    lora-ema: {decoding: lora-ema}
  rank_by: [tcpmer]

qa:
  questions:
    dev: data/mlcslm/questions/dev.jsonl
    eval: data/mlcslm/questions/eval.jsonl
    language: en
  written: {}
  generators:
    gemini:
      kind: llm
      llm:
        model: gemini-2.5-pro
        api_base: https://generativelanguage.googleapis.com/v1beta/openai
        api_key_env: GEMINI_API_KEY
        temperature: 1
        max_tokens: 16000
        timeout_seconds: 600
        requests_per_minute: 30
      # US dollars; check today's prices. With a cap of 0 the stage states its estimate and stops.
      cost: {cap: 0, input_per_million: 1.25, audio_per_million: 1.25, output_per_million: 10}
      samples: 2
      questions_per_sample: 18
  rewriters:
    gemini:
      kind: llm
      llm:
        model: gemini-2.5-pro
        api_base: https://generativelanguage.googleapis.com/v1beta/openai
        api_key_env: GEMINI_API_KEY
        temperature: 1
        max_tokens: 4000
        extra_body: {reasoning_effort: low}
      cost:
        {cap: 0, input_per_million: 1.25, audio_per_million: 1.25, output_per_million: 10, reply_tokens: 800}
  generated:
    generated: {set: train, generator: gemini}
  filtered:
    filtered: {pool: generated, model: filter, silence_seconds: 30} # the length is ours
  matched:
    matched: {pool: filtered, rewriter: gemini}

  report_on: dev
  rank_by: [accuracy]
  keep_encodings: false # about 120 MB for each hour of sound
  chats: # the wording is ours
    plain: {answer: letter, instruction: Answer with the letter of the right option.}
    tagged:
      answer: letter
      tagged: true
      instruction: Answer with the letter of the right option, between <answer> and </answer>.
  bases:
    base: {chat: plain, backbone: {kind: qwen3_omni, source: Qwen/Qwen3-Omni-30B-A3B-Instruct}}
    filter: {chat: plain, backbone: {kind: qwen25_omni, source: Qwen/Qwen2.5-Omni-7B}}
  lora: {rank: 8, alpha: 32, dropout: 0.05} # ours
  schedules:
    tune: &tune
      epochs: 2
      rates: {lora: 5.0e-5, vit: 5.0e-5, aligner: 5.0e-5}
      batch_size: 4
      global_batch: 64
      warmup_share: 0.05 # ours
      decay: cosine # ours
    packed: {<<: *tune, batch_size: 8}
  optimiser: {method: adamw, betas: [0.9, 0.95], weight_decay: 0.1, clip_norm: 1, precision: bf16-mixed} # ours
  models:
    generated: &tuned {init: base, pool: generated, chat: plain, schedule: tune, pack: 1, gradient_checkpointing: true}
    filtered: {<<: *tuned, pool: filtered}
    matched: {<<: *tuned, pool: matched}
    tagged: {<<: *tuned, pool: matched, chat: tagged}
    packed: {<<: *tuned, pool: matched, chat: tagged, schedule: packed, pack: 8}
  answering:
    scored: {method: score}
    free: {method: generate}
  answers:
    base: {model: base, answering: scored}
    generated: {model: generated, answering: scored}
    filtered: {model: filtered, answering: scored}
    matched: {model: matched, answering: scored}
    matched-free: {model: matched, answering: free}
    tagged: {model: tagged, answering: scored}
    tagged-free: {model: tagged, answering: free}
    packed: {model: packed, answering: scored}
  silences:
    silent: {seconds: null}
  ablations:
    base: {answers: answers/base}
    generated: {answers: answers/generated}
    filtered: {answers: answers/filtered}
    matched: {answers: answers/matched}
    matched-free: {answers: answers/matched-free}
    tagged: {answers: answers/tagged}
    tagged-free: {answers: answers/tagged-free}
    packed: {answers: answers/packed}
    silent: {answers: silences/silent}

# What each ablation is compared with: the one that it differs from in a single way.
builds_on:
  mcorec:
    system1: system2
    zero-shot: system2
    no-pretraining: system2
    no-pretraining-ami: no-pretraining
    per-track: system2
    per-asd-segment: system2
    group-overlap: system2
    group-joint: group-overlap
    group-pairwise: group-overlap
    group-hybrid: group-pairwise
    group-fused: group-hybrid
    group-fused-llm: group-fused
    group-joint-reference: group-overlap-reference
    group-pairwise-reference: group-overlap-reference
    group-hybrid-reference: group-pairwise-reference
    group-fused-reference: group-hybrid-reference
    group-fused-llm-reference: group-fused-reference
  longform:
    alternate: base
    lora: base
    lora-crop: lora
    lora-crop-ema: lora-crop
    lora-ema: lora
  qa:
    generated: base
    filtered: generated
    matched: filtered
    matched-free: matched
    tagged: matched
    tagged-free: tagged
    packed: tagged
    silent: tagged  # it silences whichever model is best; name that one here

# Seeds besides `seed`, and the ablations to train again with each.
repeats:
  mcorec: {seeds: [], ablations: [system2]}
  longform: {seeds: [], ablations: [lora, lora-crop, lora-crop-ema]}
  qa: {seeds: [], ablations: [matched, tagged]}

# Others' figures. A profile inherits them only while it keeps the dev data.
published:
  mcorec:
    - source: BUT, arXiv 2604.27436; all but the headline figures are from a digest of its tables
      split: dev
      ablations:
        system2: {wer: 0.3369}
        system1: {wer: 0.3387}
        zero-shot: {wer: 0.3787}
        no-pretraining: {wer: 0.3820}
        no-pretraining-ami: {wer: 0.3985}
        per-track: {wer: 0.3393}
        per-asd-segment: {wer: 0.6793}
        group-hybrid: {conversation_f1: 0.967, joint_error: 0.184}
        group-overlap-reference: {conversation_f1: 0.7914}
        group-joint-reference: {conversation_f1: 0.8604}
        group-pairwise-reference: &with-or-without-fallback {conversation_f1: 0.9846}
        group-hybrid-reference: *with-or-without-fallback
    - source: the documents of the CHiME-9 MCoRec baseline
      split: dev
      others:
        baseline, tuned on MCoRec: {wer: 0.4990, conversation_f1: 0.8153, joint_error: 0.3548}
  longform:
    - source: arXiv 2608.14150
      split: eval
      ablations:
        lora: {tcpmer: 0.1830}
        lora-crop: {tcpmer: 0.1727}
        lora-crop-ema: {tcpmer: 0.1673}
    - source: the documents of the MLC-SLM Task 1 baseline, which stops at 4,096 new tokens
      split: dev
      others:
        baseline: {tcpmer: 0.7915}
  qa:
    - source: arXiv 2608.14150; base, generated and matched are from a summary of it
      split: eval
      ablations:
        base: {accuracy: 0.78}
        generated: {accuracy: 0.81}
        filtered: {accuracy: 0.83}
        matched: {accuracy: 0.85}
        tagged: {accuracy: 0.86}
