# How measured questions are put into words. The translations are model-written.
# terms: what fills a stem's slots and makes its options; {0} and {1} are times or quoted speech.
# frames: for each family of option, wordings from short to long. All options of one question get
#   the same frame, so that length says nothing about the answer.
# stems: for each kind of question, a few wordings.
en:
  terms:
    higher: the higher voice
    lower: the lower voice
    voice_at: the voice heard at {0} s
    moment: "{0} s"
    span: "[{0}, {1}]"
    line: “{0}”
    word: “{0}”
    same: the same person
    different: two different people
  frames:
    voice: ["{}", "It is the speaker with {}", "It is the speaker with {}, and not anyone else who takes part in the conversation"]
    moment: ["At {}", "At about {} from the start of the recording", "It happens at about {} from the start of the recording, and not at any of the other times"]
    line: ["{}", "One can hear the words {}", "It is the stretch of the conversation in which the words {} are spoken aloud"]
    word: ["{}", "The speakers bring up {} as they talk", "At some point in the conversation, one of the speakers can be heard to use the expression {}"]
    verdict: ["{}", "What one hears at those times is {}", "Judging by how the speech sounds at both of those times, one is listening to {}"]
  stems:
    first: ["Who speaks first?", "Which speaker opens the conversation?", "Who is the first to say anything in this recording?"]
    most: ["Who speaks the most?", "Which speaker talks for the longest in total?", "Who has the most speaking time in this recording?"]
    same_voice: ["Who is speaking at {0} and at {1}?", "Compare the voices at {0} and {1}. Who do they belong to?"]
    pitch: ["At which of these times is the voice highest?", "When is the pitch of the speech highest?"]
    loudness: ["At which of these times is the speech loudest?", "When does someone speak most loudly?"]
    pace: ["At which of these times is the speech fastest?", "When does someone speak most quickly?"]
    pause: ["Which of these times falls in the longest pause?", "Which of these pauses lasts the longest?"]
    word: ["Which of these words comes up in the conversation?", "Which of these is mentioned?", "Which word do the speakers use?"]
    sentence: ["Which of these is said in the conversation?", "Which of these does someone say?", "Which remark is made in this recording?"]
    said_at: ["What is said in {0}?", "Which words are spoken during {0}?"]
    says: ["What does {0} say?", "Which of these is said by {0}?"]
    who_says: ["Who says {0}?", "Which speaker says the words {0}?"]
    loudest_line: ["Which of these is said most loudly?", "Which remark is spoken the loudest?"]
    planted: ["Someone says: {0} Which of these words comes up in the conversation?"]
es:
  terms:
    higher: la voz más aguda
    lower: la voz más grave
    voice_at: la voz que se oye a los {0} s
    moment: "{0} s"
    span: "[{0}, {1}]"
    line: «{0}»
    word: «{0}»
    same: la misma persona
    different: dos personas distintas
  frames:
    voice: ["{}", "Es la persona que tiene {}", "Es la persona que tiene {}, y no otra de las que participan en la conversación"]
    moment: ["A los {}", "Hacia los {} desde el inicio de la grabación", "Ocurre hacia los {} desde el inicio de la grabación, y no en ninguno de los otros momentos"]
    line: ["{}", "Se oyen las palabras {}", "Es el fragmento de la conversación en el que se dicen en voz alta las palabras {}"]
    word: ["{}", "Los hablantes mencionan {} al conversar", "En algún momento de la conversación se oye a uno de los hablantes usar la expresión {}"]
    verdict: ["{}", "En esos dos momentos se oye a {}", "A juzgar por cómo suena el habla en esos dos momentos, estamos escuchando a {}"]
  stems:
    first: ["¿Quién habla primero?", "¿Quién empieza la conversación?"]
    most: ["¿Quién habla más?", "¿Quién habla durante más tiempo en total?"]
    same_voice: ["¿Quién habla a los {0} y a los {1}?", "Compara las voces a los {0} y a los {1}. ¿Quién está hablando?"]
    pitch: ["¿En cuál de estos momentos es más aguda la voz?", "¿Cuándo es más agudo el tono de la voz?"]
    loudness: ["¿En cuál de estos momentos se habla más fuerte?", "¿Cuándo habla alguien con más volumen?"]
    pace: ["¿En cuál de estos momentos se habla más deprisa?", "¿Cuándo habla alguien con más rapidez?"]
    pause: ["¿Cuál de estos momentos cae en la pausa más larga?", "¿Cuál de estos silencios dura más tiempo?"]
    word: ["¿Cuál de estas palabras aparece en la conversación?", "¿Qué palabra usan los hablantes?"]
    sentence: ["¿Cuál de estas frases se dice en la conversación?", "¿Qué comentario se hace en esta grabación?"]
    said_at: ["¿Qué se dice en el intervalo {0}?", "¿Qué palabras se pronuncian durante {0}?"]
    says: ["¿Qué dice {0}?", "¿Cuál de estas frases dice {0}?"]
    who_says: ["¿Quién dice {0}?", "¿Qué hablante pronuncia las palabras {0}?"]
    loudest_line: ["¿Cuál de estas frases se dice más fuerte?", "¿Qué comentario se hace con más volumen?"]
    planted: ["Alguien dice: {0} ¿Cuál de estas palabras aparece en la conversación?"]
fr:
  terms:
    higher: la voix la plus aiguë
    lower: la voix la plus grave
    voice_at: la voix entendue à {0} s
    moment: "{0} s"
    span: "[{0}, {1}]"
    line: « {0} »
    word: « {0} »
    same: la même personne
    different: deux personnes différentes
  frames:
    voice: ["{}", "C'est la personne qui a {}", "C'est la personne qui a {}, et aucun autre des participants à cette conversation"]
    moment: ["À {}", "À environ {} du début de l'enregistrement", "Cela se produit à environ {} du début de l'enregistrement, et à aucun des autres moments"]
    line: ["{}", "On entend les mots {}", "C'est le passage de la conversation où quelqu'un prononce à voix haute les mots {}"]
    word: ["{}", "Les locuteurs évoquent {} en discutant", "À un moment de la conversation, on entend l'un des locuteurs employer l'expression {}"]
    verdict: ["{}", "À ces deux moments, on entend {}", "À en juger par le son de la parole à ces deux moments, on est en train d'écouter {}"]
  stems:
    first: ["Qui parle en premier ?", "Qui commence la conversation ?"]
    most: ["Qui parle le plus ?", "Qui parle le plus longtemps au total ?"]
    same_voice: ["Qui parle à {0} et à {1} ?", "Comparez les voix à {0} et à {1}. Qui entend-on ?"]
    pitch: ["Auquel de ces moments la voix est-elle la plus aiguë ?", "Quand le ton de la voix est-il le plus aigu ?"]
    loudness: ["Auquel de ces moments parle-t-on le plus fort ?", "Quand est-ce que quelqu'un parle le plus fort ?"]
    pace: ["Auquel de ces moments parle-t-on le plus vite ?", "Quand le débit de parole est-il le plus rapide ?"]
    pause: ["Lequel de ces moments tombe dans la plus longue pause ?", "Lequel de ces silences dure le plus longtemps ?"]
    word: ["Lequel de ces mots apparaît dans la conversation ?", "Quel mot les locuteurs emploient-ils ?"]
    sentence: ["Laquelle de ces phrases est dite dans la conversation ?", "Quelle remarque est faite dans cet enregistrement ?"]
    said_at: ["Que dit-on dans l'intervalle {0} ?", "Quels mots sont prononcés pendant {0} ?"]
    says: ["Que dit {0} ?", "Laquelle de ces phrases est dite par {0} ?"]
    who_says: ["Qui dit {0} ?", "Quel locuteur prononce les mots {0} ?"]
    loudest_line: ["Laquelle de ces phrases est dite le plus fort ?", "Quelle remarque est prononcée le plus fort ?"]
    planted: ["Quelqu'un dit : {0} Lequel de ces mots apparaît dans la conversation ?"]
de:
  terms:
    higher: die höhere Stimme
    lower: die tiefere Stimme
    voice_at: die Stimme bei {0} s
    moment: "{0} s"
    span: "[{0}, {1}]"
    line: „{0}“
    word: „{0}“
    same: dieselbe Person
    different: zwei verschiedene Personen
  frames:
    voice: ["{}", "Es ist die Person, der {} gehört", "Es ist die Person, der {} gehört, und niemand sonst, der an dem Gespräch teilnimmt"]
    moment: ["Bei {}", "Etwa {} nach dem Beginn der Aufnahme", "Es geschieht etwa {} nach dem Beginn der Aufnahme und zu keinem der anderen Zeitpunkte"]
    line: ["{}", "Man hört die Worte {}", "Es ist die Stelle des Gesprächs, an der jemand hörbar die Worte {} ausspricht"]
    word: ["{}", "Die Sprechenden erwähnen dabei {}", "An einer Stelle des Gesprächs hört man, wie jemand den Ausdruck {} verwendet"]
    verdict: ["{}", "Zu diesen Zeitpunkten hört man {}", "Nach dem Klang der Sprache zu diesen beiden Zeitpunkten zu urteilen, hört man {}"]
  stems:
    first: ["Wer spricht zuerst?", "Wer eröffnet das Gespräch?"]
    most: ["Wer spricht am meisten?", "Wer redet insgesamt am längsten?"]
    same_voice: ["Wer spricht bei {0} und bei {1}?", "Vergleiche die Stimmen bei {0} und {1}. Wen hört man?"]
    pitch: ["Zu welchem dieser Zeitpunkte ist die Stimme am höchsten?", "Wann ist die Tonlage am höchsten?"]
    loudness: ["Zu welchem dieser Zeitpunkte wird am lautesten gesprochen?", "Wann spricht jemand am lautesten?"]
    pace: ["Zu welchem dieser Zeitpunkte wird am schnellsten gesprochen?", "Wann spricht jemand am schnellsten?"]
    pause: ["Welcher dieser Zeitpunkte fällt in die längste Pause?", "Welche dieser Pausen dauert am längsten?"]
    word: ["Welches dieser Wörter kommt im Gespräch vor?", "Welches Wort verwenden die Sprechenden?"]
    sentence: ["Welcher dieser Sätze fällt im Gespräch?", "Welche Bemerkung wird in dieser Aufnahme gemacht?"]
    said_at: ["Was wird im Abschnitt {0} gesagt?", "Welche Worte fallen während {0}?"]
    says: ["Was sagt {0}?", "Welchen dieser Sätze sagt {0}?"]
    who_says: ["Wer sagt {0}?", "Wer spricht die Worte {0}?"]
    loudest_line: ["Welcher dieser Sätze wird am lautesten gesagt?", "Welche Bemerkung ist am lautesten?"]
    planted: ["Jemand sagt: {0} Welches dieser Wörter kommt im Gespräch vor?"]
pt:
  terms:
    higher: a voz mais aguda
    lower: a voz mais grave
    voice_at: a voz que se ouve aos {0} s
    moment: "{0} s"
    span: "[{0}, {1}]"
    line: “{0}”
    word: “{0}”
    same: a mesma pessoa
    different: duas pessoas diferentes
  frames:
    voice: ["{}", "É a pessoa que tem {}", "É a pessoa que tem {}, e não outra das pessoas que participam nesta conversa"]
    moment: ["Aos {}", "Por volta dos {} desde o início da gravação", "Acontece por volta dos {} desde o início da gravação, e não em nenhum dos outros momentos"]
    line: ["{}", "Ouvem-se as palavras {}", "É o trecho da conversa em que alguém diz, de forma audível, as palavras {}"]
    word: ["{}", "Os falantes mencionam {} na conversa", "Em algum momento da conversa, é possível ouvir um dos falantes usar a expressão {}"]
    verdict: ["{}", "Nesses dois momentos ouvimos {}", "A julgar pelo som da fala nesses dois momentos da gravação, ouvimos {}"]
  stems:
    first: ["Quem fala primeiro?", "Quem começa a conversa?"]
    most: ["Quem fala mais?", "Quem fala durante mais tempo no total?"]
    same_voice: ["Quem fala aos {0} e aos {1}?", "Compare as vozes aos {0} e aos {1}. Quem ouvimos?"]
    pitch: ["Em qual destes momentos a voz é mais aguda?", "Quando é que o tom da voz é mais agudo?"]
    loudness: ["Em qual destes momentos se fala mais alto?", "Quando é que alguém fala com mais volume?"]
    pace: ["Em qual destes momentos se fala mais depressa?", "Quando é que alguém fala mais rápido?"]
    pause: ["Qual destes momentos cai na pausa mais longa?", "Qual destes silêncios dura mais tempo?"]
    word: ["Qual destas palavras aparece na conversa?", "Que palavra é usada pelos falantes?"]
    sentence: ["Qual destas frases é dita na conversa?", "Que comentário é feito nesta gravação?"]
    said_at: ["O que é dito no intervalo {0}?", "Que palavras são ditas durante {0}?"]
    says: ["O que diz {0}?", "Qual destas frases diz {0}?"]
    who_says: ["Quem diz {0}?", "Qual dos falantes diz as palavras {0}?"]
    loudest_line: ["Qual destas frases é dita mais alto?", "Que comentário é feito com mais volume?"]
    planted: ["Alguém diz: {0} Qual destas palavras aparece na conversa?"]
