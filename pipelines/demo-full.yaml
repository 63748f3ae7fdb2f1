# The demo with all of the paper's ablations. It shares the demo's outputs and builds only the rest.
extends: demo

mcorec:
  datasets:
    ami: {reader: ami, path: outputs/demo/corpus/ami, role: train}
  sets:
    meetings:
      parts:
        meetings: &meetings
          datasets: [ami]
          window_seconds: 4
          overlays: {hours: 0.05, meetings: [2, 3], seconds: 20, level_spread_db: 6}
    recordings-and-meetings:
      parts:
        recordings: {datasets: [train-clean], window_seconds: 4}
        meetings: *meetings

  lips:
    lips-zero-shot:  # as `lips`, without the recordings
      set: clips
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
        attention_reach: 12
  fused:
    fused-zero-shot: {lips: lips-zero-shot, set: mixtures, schedule: fusion, augment: light}
    fused-on-recordings: {lips: lips, set: recordings, schedule: fusion, augment: light}
    fused-on-both: {lips: lips, set: recordings-and-meetings, schedule: fusion, augment: light}
  tuned:
    pretrained-zero-shot: {init: fused-zero-shot, set: mixtures, schedule: encoder, augment: light}
    system1: {init: pretrained, set: recordings-and-meetings, schedule: finetune, augment: light}
    zero-shot: {init: pretrained-zero-shot, set: meetings, schedule: finetune, augment: light}
    no-pretraining: {init: fused-on-recordings, set: recordings, schedule: encoder, augment: light}
    no-pretraining-ami:
      {init: fused-on-both, set: recordings-and-meetings, schedule: encoder, augment: light}

  decodings:
    system1: {model: system1, decode: whole}
    zero-shot: {model: zero-shot, decode: whole}
    no-pretraining: {model: no-pretraining, decode: whole}
    no-pretraining-ami: {model: no-pretraining-ami, decode: whole}
    per-track: {model: system2, decode: per-track}
    per-asd-segment: {model: system2, decode: per-asd-segment}
  word_errors: {dev: [0, 0.1, 0.2, 0.3, 0.4, 0.5]}
  ablations:
    system1: {decoding: system1, grouping: overlap}
    zero-shot: {decoding: zero-shot, grouping: overlap}
    no-pretraining: {decoding: no-pretraining, grouping: overlap}
    no-pretraining-ami: {decoding: no-pretraining-ami, grouping: overlap}
    per-track: {decoding: per-track, grouping: overlap}
    per-asd-segment: {decoding: per-asd-segment, grouping: overlap}
    group-overlap-reference: &reference
      {decoding: system2, grouping: overlap-cues, transcripts: reference, control: true}
    group-pairwise-reference: {<<: *reference, grouping: pairwise}
    group-hybrid-reference: {<<: *reference, grouping: hybrid}

qa:
  filtered:
    filtered: {pool: generated, model: filter, silence_seconds: 4}
  matched:
    matched: {pool: filtered, rewriter: wordings}
  bases:
    filter:
      chat: plain
      backbone: {kind: whisper_llm, source: HuggingFaceTB/SmolLM2-135M-Instruct, encoder: openai/whisper-tiny}
  # Each goes on from `generated` for the same number of steps.
  models:
    filtered: {init: generated, pool: filtered, chat: plain, schedule: more, pack: 9}
    matched: {init: generated, pool: matched, chat: plain, schedule: more, pack: 9}
    tagged: {pool: matched}
  answers:
    filtered: {model: filtered, answering: scored}
    matched: {model: matched, answering: scored}
    matched-free: {model: matched, answering: free}
    tagged-free: {model: tagged, answering: free}
  ablations:
    filtered: {answers: answers/filtered}
    matched: {answers: answers/matched}
    matched-free: {answers: answers/matched-free}
    tagged-free: {answers: answers/tagged-free}

builds_on:
  mcorec:
    system1: system2
    zero-shot: system2
    no-pretraining: system2
    no-pretraining-ami: no-pretraining
    per-track: system2
    per-asd-segment: system2
    group-pairwise-reference: group-overlap-reference
    group-hybrid-reference: group-pairwise-reference
    group-fused-reference: group-hybrid-reference
  qa: {filtered: generated, matched: filtered, matched-free: matched, tagged: matched, tagged-free: tagged}
