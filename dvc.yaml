# One graph for every profile. Each `foreach` runs over a section of params.yaml, so a profile adds
# or removes stages by naming or leaving out models, sets and ablations.
# Raw data comes first among a stage's dependencies, so that DVC names it when it is missing.
# Outputs that hold a corpus's sound or faces are never pushed: corpora are under data agreements.
vars:
  # An activated environment comes first; .venv serves when dvc is called by its path.
  # A queued experiment runs in a copy: DVC_ROOT names the project, and src is the queued code.
  # The MALLOC settings stop glibc from returning every freed tensor to the system.
  - stage: >-
      env PATH="$PATH:$DVC_ROOT/.venv/bin" PYTHONPATH="src:$PYTHONPATH"
      MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=33554432 manyvoices stage

stages:
  check:
    desc: Checks every parameter, and lists the source files that each stage imports.
    cmd: ${stage} check
    # As a file: under `params`, every value would be in dvc.lock, which DVC rewrites for each stage.
    deps:
      - params.yaml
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
      params: [subset, "mcorec.crops.${key}"]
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
      params: [subset, mcorec.frame_size, "mcorec.datasets.${key}"]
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
    foreach: ${mcorec.rank_by}
    do:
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
      params: [seed, subset, "mcorec.sets.${key}"]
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
        - subset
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
        - subset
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
        - subset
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
        - subset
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
        - subset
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
      metrics:
        - ${out}/mcorec/words/${key}.stalls.json

  mcorec-judge-train:
    foreach: ${mcorec.judgements.train}
    do:
      desc: Topics and pair scores for train's labels, with injected word errors.
      cmd: ${stage} mcorec_judge train ${key}
      params:
        - seed
        - mcorec.judgements.train.${key}
        - mcorec.judges.${key}
        - mcorec.word_errors.train
      deps:
        - ${out}/code/mcorec_judge
        - ${out}/mcorec/data/${mcorec.fit_on}
      outs:
        - ${out}/mcorec/judged/train/${key}.json

  mcorec-judge-reference:
    foreach: ${mcorec.judgements.reference}
    do:
      desc: The same for dev's labels.
      cmd: ${stage} mcorec_judge reference ${key}
      params: ["mcorec.judgements.reference.${key}", "mcorec.judges.${key}"]
      deps:
        - ${out}/code/mcorec_judge
        - ${out}/mcorec/data/${mcorec.report_on}
      outs:
        - ${out}/mcorec/judged/dev/reference/${key}.json

  mcorec-judge-spoilt:
    foreach: ${mcorec.judgements.spoilt}
    do:
      desc: The same with injected word errors, and with speakers reduced to back-channels.
      cmd: ${stage} mcorec_judge spoilt ${key}
      params:
        - seed
        - mcorec.judgements.spoilt.${key}
        - mcorec.judges.${key}
        - mcorec.word_errors.dev
      deps:
        - ${out}/code/mcorec_judge
        - ${out}/mcorec/data/${mcorec.report_on}
      outs:
        - ${out}/mcorec/judged/spoilt/${key}.json

  mcorec-judge-recognised:
    foreach: ${mcorec.judgements.recognised}
    do:
      desc: The same for one decoding.
      cmd: ${stage} mcorec_judge recognised ${key}
      params:
        - mcorec.judgements.recognised.${key}
        - mcorec.judges.${item.judge}
        - mcorec.cues
      deps:
        - ${out}/code/mcorec_judge
        - ${out}/mcorec/words/${item.decoding}.seglst.json
        - ${out}/mcorec/data/${mcorec.report_on}
      outs:
        - ${out}/mcorec/judged/dev/recognised/${item.decoding}/${item.judge}.json

  mcorec-fit:
    foreach: ${mcorec.groupings}
    do:
      desc: A grouping, with the weights or threshold that it leaves open fitted on train.
      cmd: ${stage} mcorec_fit ${key}
      params: [seed, "mcorec.groupings.${key}", mcorec.word_errors.train]
      deps:
        - ${out}/code/mcorec_fit
        - ${code}/grouping/coefficients.json
        - ${out}/mcorec/data/${mcorec.fit_on}
        - ${out}/mcorec/checks
        - ${out}/mcorec/judged/train
      outs:
        - ${out}/mcorec/groupings/${key}.json

  mcorec-score:
    foreach: ${mcorec.ablations}
    do:
      desc: Cues, conversations and the official scores.
      cmd: ${stage} mcorec_score ${key}
      params:
        - subset
        - mcorec.ablations.${key}
        - mcorec.decodings.${item.decoding}
        - mcorec.decode
        - mcorec.cues
        - mcorec.groupings.${item.grouping}
        - mcorec.judges
      deps:
        - ${out}/code/mcorec_score
        - ${out}/mcorec/words/${item.decoding}.seglst.json
        - ${out}/mcorec/data/${mcorec.report_on}
        - ${out}/mcorec/data/${mcorec.select_on}
        - ${out}/mcorec/groupings/${item.grouping}.json
        - ${out}/mcorec/judged/dev
      outs:
        - ${out}/mcorec/results/${key}
      metrics:
        - ${out}/mcorec/metrics/${key}.json

  mcorec-repeat:
    foreach: ${repeats.mcorec.seeds}
    do:
      desc: Ablations trained, decoded and scored again with another seed. It keeps what is still current.
      cmd: ${stage} repeat mcorec ${item}
      params: [mcorec, repeats.mcorec.ablations]
      deps:
        - ${out}/code/repeat
        - ${out}/code/mcorec_train
        - ${out}/code/mcorec_decode
        - ${out}/code/mcorec_judge
        - ${out}/code/mcorec_score
        - ${out}/mcorec/models
        - ${out}/mcorec/groupings
        - ${out}/mcorec/results
      outs:
        - ${out}/repeats/${item}/mcorec:
            persist: true
      metrics:
        - ${out}/mcorec/metrics/repeats/${item}.json

  mcorec-robustness:
    foreach: ${mcorec.robustness}
    do:
      desc: Conversation F1 against word errors, a line for each grouping.
      cmd: ${stage} mcorec_robustness ${key}
      params: [seed, "mcorec.robustness.${key}", mcorec.groupings, mcorec.word_errors.dev]
      deps:
        - ${out}/code/mcorec_robustness
        - ${out}/mcorec/data/${mcorec.report_on}
        - ${out}/mcorec/groupings
        - ${out}/mcorec/judged/spoilt
      plots:
        - ${out}/mcorec/plots/${key}.csv:
            template: ${code}/stages/mcorec_robustness.vl.json
            x: word_errors
            y: conversation_f1
            title: Grouping against word errors

  mcorec-gates:
    foreach: ${mcorec.rank_by}
    do:
      desc: How much each layer of each decoded model takes from the lips, measured on dev.
      cmd: ${stage} mcorec_gates
      params: [mcorec.decodings]
      deps:
        - ${out}/code/mcorec_gates
        - ${out}/mcorec/models
        - ${out}/mcorec/data/${mcorec.report_on}
      outs:
        - ${out}/mcorec/gates.json

  mcorec-report:
    foreach: ${mcorec.rank_by}
    do:
      desc: The track's part of the report. It quotes labels, so it is never pushed.
      cmd: ${stage} mcorec_report
      params: [profile, seed, subset, builds_on.mcorec, published, repeats.mcorec, mcorec]
      deps:
        - ${out}/code/mcorec_report
        - ${code}/report/templates
        - ${out}/mcorec/results
        - ${out}/mcorec/metrics
        - ${out}/mcorec/gates.json
        - ${out}/mcorec/models
        - ${out}/mcorec/data
      outs:
        - ${out}/report/mcorec.json:
            push: false

  mcorec-record:
    foreach: ${mcorec.rank_by}
    do:
      desc: MLflow runs and the registered model. DVC cannot see the store, so this always looks.
      cmd: ${stage} mcorec_record
      always_changed: true
      params: [profile, mcorec.ablations]
      deps:
        - ${out}/code/mcorec_record
        - ${out}/report/mcorec.json
        - ${out}/mcorec/results
      plots:
        - ${out}/mcorec/plots/loss.csv:
            template: ${code}/stages/loss_curves.vl.json
            x: step
            y: loss
            title: Training loss, mcorec

  mlcslm-synthesise:
    foreach: ${mlcslm.synthesise}
    do:
      desc: The demo's two-party conversations, in MLC-SLM's layout.
      cmd: ${stage} demo_conversations ${key}
      params: [seed, "mlcslm.synthesise.${key}"]
      deps:
        - ${out}/code/demo_conversations
      outs:
        - ${out}/${key}

  mlcslm-prepare:
    foreach: ${mlcslm.datasets}
    do:
      desc: A manifest and fingerprints.
      cmd: ${stage} prepare mlcslm ${key}
      params: [subset, "mlcslm.datasets.${key}"]
      deps:
        - ${item.path}
        - ${out}/code/prepare
        - ${out}/code/reader-${item.reader}
      outs:
        - ${out}/mlcslm/data/${key}:
            push: false

  mlcslm-validate:
    foreach: ${mlcslm.sets}
    do:
      desc: Great Expectations suites and the leak guard, then a training set that changes only with its own data.
      cmd: ${stage} mlcslm_validate ${key}
      params: [leaks, mlcslm.datasets, "mlcslm.sets.${key}"]
      deps:
        - ${out}/code/mlcslm_validate
        - ${out}/mlcslm/data
      outs:
        - ${out}/mlcslm/checks/${key}
        - ${out}/mlcslm/sets/${key}
      metrics:
        - ${out}/mlcslm/metrics/${key}.json:
            cache: false

  longform-base:
    foreach: ${longform.backbones}
    do:
      desc: A published model, fetched and pinned. It is also the untuned model.
      cmd: ${stage} longform_base ${key}
      params: [seed, "longform.backbones.${key}"]
      deps:
        - ${out}/code/longform_base
      outs:
        - ${out}/longform/models/${key}

  longform-train:
    foreach: ${longform.models}
    do:
      desc: A LoRA adapter, and its moving average.
      cmd: ${stage} longform_train ${key}
      params:
        - seed
        - subset
        - longform.models.${key}
        - longform.schedules.${item.schedule}
        - longform.lora
        - longform.optimiser
      deps:
        - ${out}/code/longform_train
        - ${out}/longform/models/${item.backbone}
        - ${out}/mlcslm/sets/${item.set}
      outs:
        - ${out}/longform/models/${key}

  longform-decode:
    foreach: ${longform.decodings}
    do:
      desc: Speakers, times and words for each dev recording.
      cmd: ${stage} longform_decode ${key}
      params: ["longform.decodings.${key}", longform.decode]
      deps:
        - ${out}/code/longform_decode
        - ${out}/longform/models/${item.model}
        - ${out}/mlcslm/data/${longform.report_on}
      outs:
        - ${out}/longform/words/${key}.json

  longform-score:
    foreach: ${longform.ablations}
    do:
      desc: tcpMER and DER, and the transcripts as SegLST and STM.
      cmd: ${stage} longform_score ${key}
      params:
        - subset
        - longform.ablations.${key}
        - longform.decodings.${item.decoding}
        - longform.decode
        - longform.normaliser
      deps:
        - ${out}/code/longform_score
        - ${out}/longform/words/${item.decoding}.json
        - ${out}/mlcslm/data/${longform.report_on}
      outs:
        - ${out}/longform/results/${key}
      metrics:
        - ${out}/longform/metrics/${key}.json

  longform-repeat:
    foreach: ${repeats.longform.seeds}
    do:
      desc: Ablations trained, decoded and scored again with another seed. It keeps what is still current.
      cmd: ${stage} repeat longform ${item}
      params: [longform, repeats.longform.ablations]
      deps:
        - ${out}/code/repeat
        - ${out}/code/longform_train
        - ${out}/code/longform_decode
        - ${out}/code/longform_score
        - ${out}/longform/models
        - ${out}/longform/results
      outs:
        - ${out}/repeats/${item}/longform:
            persist: true
      metrics:
        - ${out}/longform/metrics/repeats/${item}.json

  longform-report:
    foreach: ${longform.rank_by}
    do:
      desc: The track's part of the report. It quotes labels, so it is never pushed.
      cmd: ${stage} longform_report
      params: [profile, seed, subset, builds_on.longform, published, repeats.longform, longform, mlcslm]
      deps:
        - ${out}/code/longform_report
        - ${code}/report/templates
        - ${out}/longform/results
        - ${out}/longform/metrics
        - ${out}/longform/models
        - ${out}/mlcslm
      outs:
        - ${out}/report/longform.json:
            push: false

  longform-record:
    foreach: ${longform.rank_by}
    do:
      desc: MLflow runs and the registered model. DVC cannot see the store, so this always looks.
      cmd: ${stage} longform_record ${item}
      always_changed: true
      params: [profile, longform.ablations]
      deps:
        - ${out}/code/longform_record
        - ${out}/report/longform.json
        - ${out}/longform/results
      plots:
        - ${out}/longform/plots/loss.csv:
            template: ${code}/stages/loss_curves.vl.json
            x: step
            y: loss
            title: Training loss, longform

  qa-questions:
    foreach: ${qa.written}
    do:
      desc: A question file in the challenge's format, for held-out recordings that have none.
      cmd: ${stage} qa_questions ${key}
      params: [seed, qa.questions.language, "qa.written.${key}", "qa.generators.${item.generator}"]
      deps:
        - ${item.labels}
        - ${out}/code/qa_questions
        - ${code}/qa/wordings.yaml
        - ${out}/mlcslm/data/${item.dataset}
      outs:
        - ${out}/qa/questions/${key}.jsonl

  qa-generate:
    foreach: ${qa.generated}
    do:
      desc: A pool of questions on a training set, from an audio LLM or measured from the labels.
      cmd: ${stage} qa_generate ${key}
      params: [seed, qa.questions, "qa.generated.${key}", "qa.generators.${item.generator}"]
      deps:
        - ${qa.questions.dev}
        - ${qa.questions.eval}
        - ${out}/code/qa_generate
        - ${code}/qa/wordings.yaml
        - ${out}/mlcslm/sets/${item.set}
      outs:
        - ${out}/qa/pools/${key}
      metrics:
        - ${out}/qa/funnels/${key}.json

  qa-filter:
    foreach: ${qa.filtered}
    do:
      desc: The pool without what a model answers rightly from silence.
      cmd: ${stage} qa_filter ${key}
      params: [qa.questions, "qa.filtered.${key}"]
      deps:
        - ${qa.questions.dev}
        - ${qa.questions.eval}
        - ${out}/code/qa_filter
        - ${code}/qa/wordings.yaml
        - ${out}/qa/pools/${item.pool}
        - ${out}/qa/models/${item.model}
      outs:
        - ${out}/qa/pools/${key}
      metrics:
        - ${out}/qa/funnels/${key}.json

  qa-match:
    foreach: ${qa.matched}
    do:
      desc: The pool with translated and long-option questions added, to match the evaluation's.
      cmd: ${stage} qa_match ${key}
      params: [seed, qa.questions, "qa.matched.${key}", "qa.rewriters.${item.rewriter}"]
      deps:
        - ${qa.questions.dev}
        - ${qa.questions.eval}
        - ${out}/code/qa_match
        - ${code}/qa/wordings.yaml
        - ${out}/qa/pools/${item.pool}
      outs:
        - ${out}/qa/pools/${key}
      metrics:
        - ${out}/qa/funnels/${key}.json
      plots:
        - ${out}/qa/plots/${key}/option-length.json:
            template: bar_horizontal
            title: Mean option length, before and after matching
            x: characters
            y: pool
        - ${out}/qa/plots/${key}/languages.json:
            template: bar_horizontal
            title: Question language on audio language, before and after matching
            x: share
            y: questions

  qa-base:
    foreach: ${qa.bases}
    do:
      desc: An untuned model, pinned to its revision.
      cmd: ${stage} qa_base ${key}
      params: ["qa.bases.${key}", "qa.chats.${item.chat}"]
      deps:
        - ${out}/code/qa_base
      outs:
        - ${out}/qa/models/${key}

  qa-train:
    foreach: ${qa.models}
    do:
      desc: A model, tuned on a pool of questions.
      cmd: ${stage} qa_train ${key}
      params:
        - seed
        - subset
        - qa.models.${key}
        - qa.chats.${item.chat}
        - qa.schedules.${item.schedule}
        - qa.lora
        - qa.optimiser
      deps:
        - ${out}/code/qa_train
        - ${out}/qa/pools/${item.pool}
        - ${out}/qa/models/${item.init}
      outs:
        - ${out}/qa/models/${key}

  qa-answer:
    foreach: ${qa.answers}
    do:
      desc: One model's answers to the dev questions.
      cmd: ${stage} qa_answer ${key}
      params: ["qa.answers.${key}", "qa.answering.${item.answering}"]
      deps:
        - ${qa.questions.dev}
        - ${out}/code/qa_answer
        - ${out}/qa/models/${item.model}
        - ${out}/mlcslm/data/${qa.report_on}
      outs:
        - ${out}/qa/answers/${key}.json

  qa-silence:
    foreach: ${qa.silences}
    do:
      desc: The best model's answers with silence in place of each recording.
      cmd: ${stage} qa_silence ${key}
      params: ["qa.silences.${key}", qa.ablations, qa.rank_by]
      deps:
        - ${qa.questions.dev}
        - ${out}/code/qa_silence
        - ${out}/qa/answers
        - ${out}/qa/models
        - ${out}/mlcslm/data/${qa.report_on}
      outs:
        - ${out}/qa/silences/${key}.json

  qa-score:
    foreach: ${qa.ablations}
    do:
      desc: Accuracy, in all and by kind of question.
      cmd: ${stage} qa_score ${key}
      params: [subset, "qa.ablations.${key}"]
      deps:
        - ${qa.questions.dev}
        - ${out}/code/qa_score
        - ${out}/qa/${item.answers}.json
        - ${out}/mlcslm/data/${qa.report_on}
      outs:
        - ${out}/qa/results/${key}
      metrics:
        - ${out}/qa/metrics/${key}.json

  qa-repeat:
    foreach: ${repeats.qa.seeds}
    do:
      desc: Ablations trained, answered and scored again with another seed. It keeps what is still current.
      cmd: ${stage} repeat qa ${item}
      params: [qa, repeats.qa.ablations]
      deps:
        - ${out}/code/repeat
        - ${out}/code/qa_train
        - ${out}/code/qa_answer
        - ${out}/code/qa_score
        - ${out}/qa/models
        - ${out}/qa/results
      outs:
        - ${out}/repeats/${item}/qa:
            persist: true
      metrics:
        - ${out}/qa/metrics/repeats/${item}.json

  qa-report:
    foreach: ${qa.rank_by}
    do:
      desc: The track's part of the report. It quotes questions, so it is never pushed.
      cmd: ${stage} qa_report
      params: [profile, seed, subset, builds_on.qa, published, repeats.qa, qa, mlcslm]
      deps:
        - ${qa.questions.dev}
        - ${out}/code/qa_report
        - ${code}/report/templates
        - ${out}/qa/results
        - ${out}/qa/metrics
        - ${out}/qa/models
        - ${out}/mlcslm/data
      outs:
        - ${out}/report/qa.json:
            push: false

  qa-record:
    foreach: ${qa.rank_by}
    do:
      desc: MLflow runs and the registered model. DVC cannot see the store, so this always looks.
      cmd: ${stage} qa_record ${item}
      always_changed: true
      params: [profile, qa.ablations]
      deps:
        - ${out}/code/qa_record
        - ${out}/report/qa.json
        - ${out}/qa/results
      plots:
        - ${out}/qa/plots/loss.csv:
            template: ${code}/stages/loss_curves.vl.json
            x: step
            y: loss
            title: Training loss, qa
