# One graph for every profile. Each `foreach` runs over a section of params.yaml, so a profile adds
# or removes stages by naming or leaving out models, sets and ablations.
# Raw data comes first among a stage's dependencies, so that DVC names it when it is missing.
# Outputs that hold a corpus's sound or faces are never pushed: corpora are under data agreements.
vars:
  # An activated environment comes first; .venv serves when dvc is called by its path.
  # The MALLOC settings stop glibc from returning every freed tensor to the system.
  - stage: >-
      env PATH="$PATH:.venv/bin" MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=33554432
      manyvoices stage

stages:
  check:
    desc: Checks every parameter, and lists the source files that each stage imports.
    cmd: ${stage} check
    params:
      - params.yaml:
    deps:
      - ${code}
    outs:
      - ${out}/code

  synthesise:
    foreach: ${synthesise}
    do:
      desc: The demo corpus, in the layouts of LRS3 and MCoRec.
      cmd: ${stage} demo_corpus ${key}
      params: [seed, "synthesise.${key}"]
      deps:
        - ${out}/code/demo_corpus
      outs:
        - ${out}/${key}

  simulate:
    foreach: ${simulate}
    do:
      desc: MCoRec-style recordings from the user's clips.
      cmd: ${stage} clip_recordings ${key}
      params: [seed, "simulate.${key}"]
      deps:
        - ${item.clips.path}
        - ${out}/code/clip_recordings
        - ${out}/code/reader-${item.clips.reader}
      outs:
        - ${out}/${key}:
            push: false

  mcorec-crop:
    foreach: ${mcorec.crops}
    do:
      desc: Mouths, cut from a corpus of whole faces.
      cmd: ${stage} crop_mouths mcorec ${key}
      params: ["mcorec.crops.${key}"]
      deps:
        - ${item.path}
        - ${out}/code/crop_mouths
        - ${out}/code/reader-${item.reader}
      outs:
        - ${out}/mcorec/mouths/${key}:
            push: false

  mcorec-prepare:
    foreach: ${mcorec.datasets}
    do:
      desc: A manifest, fingerprints and decoded media.
      cmd: ${stage} prepare mcorec ${key}
      params: [mcorec.frame_size, "mcorec.datasets.${key}"]
      deps:
        - ${item.path}
        - ${out}/code/prepare
        - ${out}/code/reader-${item.reader}
      outs:
        - ${out}/mcorec/data/${key}:
            push: false

  mcorec-clean:
    foreach: ${mcorec.cleaned}
    do:
      desc: A dataset whose mismatched labels are repaired or dropped, with the reasons.
      cmd: ${stage} clean mcorec ${key}
      params: ["mcorec.cleaned.${key}"]
      deps:
        - ${out}/code/clean
        - ${out}/mcorec/data/${item.dataset}
      outs:
        - ${out}/mcorec/data/${key}:
            push: false

  mcorec-validate:
    desc: Great Expectations suites and the leak guard.
    cmd: ${stage} validate mcorec
    params: [leaks, mcorec.datasets, mcorec.cleaned]
    deps:
      - ${out}/code/validate
      - ${out}/mcorec/data
    outs:
      - ${out}/mcorec/checks

  mcorec-set:
    foreach: ${mcorec.sets}
    do:
      desc: A training set. It changes only when its own datasets do, and shields training from the rest.
      cmd: ${stage} training_set mcorec ${key}
      params: [seed, "mcorec.sets.${key}"]
      deps:
        - ${out}/code/training_set
        - ${out}/mcorec/data
        - ${out}/mcorec/checks
      outs:
        - ${out}/mcorec/sets/${key}

  mcorec-import:
    foreach: ${mcorec.imports}
    do:
      desc: A published checkpoint, as safetensors.
      cmd: ${stage} mcorec_import ${key}
      params: ["mcorec.imports.${key}"]
      deps:
        - ${out}/code/mcorec_import
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-import-local:
    foreach: ${mcorec.local_imports}
    do:
      desc: The same from a path, whose files DVC watches.
      cmd: ${stage} mcorec_import ${key} local_imports
      params: ["mcorec.local_imports.${key}"]
      deps:
        - ${item.source}
        - ${out}/code/mcorec_import
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-backbone:
    foreach: ${mcorec.backbones}
    do:
      desc: A tokenizer and an audio recogniser, from nothing.
      cmd: ${stage} mcorec_train backbones ${key}
      params:
        - seed
        - mcorec.backbones.${key}
        - mcorec.schedules.${item.schedule}
        - mcorec.augment.${item.augment}
        - mcorec.optimiser
        - mcorec.loss
      deps:
        - ${out}/code/mcorec_train
        - ${out}/mcorec/sets/${item.set}
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-lips:
    foreach: ${mcorec.lips}
    do:
      desc: A visual encoder, from nothing, by lip-reading.
      cmd: ${stage} mcorec_train lips ${key}
      params:
        - seed
        - mcorec.lips.${key}
        - mcorec.schedules.${item.schedule}
        - mcorec.augment.${item.augment}
        - mcorec.optimiser
      deps:
        - ${out}/code/mcorec_train
        - ${out}/mcorec/sets/${item.set}
        - ${out}/mcorec/models/${mcorec.audio_backbone}/tokenizer.json
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-tune-lips:
    foreach: ${mcorec.tuned_lips}
    do:
      desc: A visual encoder, trained further by lip-reading.
      cmd: ${stage} mcorec_train tuned_lips ${key}
      params:
        - seed
        - mcorec.tuned_lips.${key}
        - mcorec.schedules.${item.schedule}
        - mcorec.augment.${item.augment}
        - mcorec.optimiser
      deps:
        - ${out}/code/mcorec_train
        - ${out}/mcorec/sets/${item.set}
        - ${out}/mcorec/models/${item.init}
        - ${out}/mcorec/models/${mcorec.audio_backbone}/tokenizer.json
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-fuse:
    foreach: ${mcorec.fused}
    do:
      desc: New fusions between the audio backbone and a visual encoder.
      cmd: ${stage} mcorec_train fused ${key}
      params:
        - seed
        - mcorec.fused.${key}
        - mcorec.schedules.${item.schedule}
        - mcorec.augment.${item.augment}
        - mcorec.optimiser
        - mcorec.loss
        - mcorec.fusion
      deps:
        - ${out}/code/mcorec_train
        - ${out}/mcorec/sets/${item.set}
        - ${out}/mcorec/models/${mcorec.audio_backbone}
        - ${out}/mcorec/models/${item.lips}
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-tune:
    foreach: ${mcorec.tuned}
    do:
      desc: A recogniser, trained further.
      cmd: ${stage} mcorec_train tuned ${key}
      params:
        - seed
        - mcorec.tuned.${key}
        - mcorec.schedules.${item.schedule}
        - mcorec.augment.${item.augment}
        - mcorec.optimiser
        - mcorec.loss
      deps:
        - ${out}/code/mcorec_train
        - ${out}/mcorec/sets/${item.set}
        - ${out}/mcorec/models/${item.init}
      outs:
        - ${out}/mcorec/models/${key}

  mcorec-decode:
    foreach: ${mcorec.decodings}
    do:
      desc: Timed words for each dev speaker.
      cmd: ${stage} mcorec_decode ${key}
      params: ["mcorec.decodings.${key}", "mcorec.decode.${item.decode}"]
      deps:
        - ${out}/code/mcorec_decode
        - ${out}/mcorec/models/${item.model}
        - ${out}/mcorec/data/${mcorec.report_on}
      outs:
        - ${out}/mcorec/words/${key}.seglst.json

  mcorec-score:
    foreach: ${mcorec.ablations}
    do:
      desc: Cues, conversations and the official scores.
      cmd: ${stage} mcorec_score ${key}
      params:
        - mcorec.ablations.${key}
        - mcorec.decodings.${item.decoding}
        - mcorec.decode
        - mcorec.cues
        - mcorec.groupings.${item.grouping}
      deps:
        - ${out}/code/mcorec_score
        - ${out}/mcorec/words/${item.decoding}.seglst.json
        - ${out}/mcorec/data/${mcorec.report_on}
        - ${out}/mcorec/data/${mcorec.select_on}
      outs:
        - ${out}/mcorec/results/${key}
      metrics:
        - ${out}/mcorec/metrics/${key}.json

  mcorec-record:
    desc: MLflow runs and the registered model. DVC cannot see the store, so this always looks.
    cmd: ${stage} mcorec_record
    always_changed: true
    params: [profile, mcorec.ablations]
    deps:
      - ${out}/code/mcorec_record
      - ${out}/mcorec/results
