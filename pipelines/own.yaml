# The longform track on your own conversations, under data/own (docs/own-corpus.md).
# The schedule is a place to start, and was tuned on no corpus.
extends: demo
out: outputs/own

mlcslm:
  synthesise!: {}
  datasets!:  # for audio files with SegLST or STM, the reader is `seglst`
    train: {reader: lhotse, path: data/own/train, role: train}
    dev: {reader: lhotse, path: data/own/dev, role: dev}

longform:
  backbones:
    base: {source: openai/whisper-small@973afd24965f72e36ca33b3055d56a652f456b4d}
  models!:
    # In meetings, speech often runs over Whisper's 30 s without a pause. Each such place is named.
    lora: {backbone: base, set: train, schedule: tuning, crop: true, mask: true, skip_unsplittable: true}
  schedules:
    tuning!: {epochs: 3, batch_size: 4, rates: {lora: 3.0e-4}, warmup_share: 0.05, decay: linear, ema_decay: 0.9}
  decode:
    speakers: {min: 1, max: 64}
  decodings!:
    base: {model: base}
    lora: {model: lora}
    lora-ema: {model: lora, ema: true}
  ablations!:
    base: {decoding: base}
    lora: {decoding: lora}
    lora-ema: {decoding: lora-ema}
repeats:
  mcorec: {ablations: []}
  longform: {ablations: [lora]}
  qa: {ablations: []}

# The other tracks are left out.
synthesise!: {}
mcorec:
  datasets!: {}
  cleaned!: {}
  sets!: {}
  backbones!: {}
  lips!: {}
  tuned_lips!: {}
  fused!: {}
  tuned!: {}
  decodings!: {}
  judges!: {}
  judgements!: {train: {}, reference: {}, spoilt: {}, recognised: {}}
  groupings!: {}
  robustness!: {}
  ablations!: {}
  rank_by: []
qa:
  written!: {}
  generated!: {}
  rank_by: []
  bases!: {}
  models!: {}
  answers!: {}
  silences!: {}
  ablations!: {}
