"""The text rules of MCoRec's scorer: Whisper's English normaliser, then a list of fillers."""

from functools import cache

from whisper_normalizer.english import EnglishTextNormalizer

# Rules that the whisper-normalizer package has and the official scorer's normaliser lacks.
EXTRA_RULES = (r"\bkinda\b", r"\bsorta\b", r"\bdunno\b", r"\bcause\b")

# Part of the metric's definition, as listed by the organisers of CHiME-9 MCoRec.
_DISFLUENCIES = """
000 999 aaa aaaa aaaaa aaaahhm aaah aaahh aaahhh aaahhhmmm aah aahh aahhh aahm aahmm aahw ah ahh
ahhh ahhhh ahhhhh ahhhhhhhhh ahhhhhhhhhh ahhhhhhhhhhh ahw eee eeee er ffff ha haa haaa haaaa
haaaaa haaaaaa haaaaaaa haaaaaaaa haaaaaaaaa haaaaaaaaaa haaaaaaaaaaaaaaaaaaa haah haahaa haahaaa
haahaahaa haahaha haahahaha haahuuuuu hah haha hahaa hahaaa hahaaaa hahaaaaa hahaaha hahah hahaha
hahahaa hahahaaah hahahah hahahaha hahahahaahahha hahahahah hahahahaha hahahahahah hahahahahaha
hahahahahahaha hahahahahahahaha hahahahahha hahahahha hahahahu hahahahuh hahahahuhu hahahha
hahahhaa hahahoho hahahu hahahuh hahahuha hahha hahhaaha hahhah hahhaha hahhh hahhhh hahu hahuh
hahuhahuh hahuhu hahuhuhu hai haisho hap haummm hehehe hh hhahaha hhh hhhh hhhhh hhhhhh hhhhhhh
hm hmm hmmhmm hmmm hmmmm hmmmmm hmmmmmm hmmmmmmm hmmmmmmmm hoo hooo huh huhahihi huhh huhhh
huhhhhh huhhhhhhh huhhu huhmmmm huhuhh huhuhu huhuhuh huhuhuha huhummm huhuu huhuuhhu huhuuu huu
huuu huuuu huuuuu lll mchhh mhmm mmhmm mmm mmmhmmm mmmm mmmmm mmmmmm mmmmmmm nnn nnnnn nnnnnn oh
ohahahahhu ohh ohhh ohhhh ohhhhh ohhhhhh ohhhhhhh ohhhhhhhh ohhhhhhhhh ohhhhhhhhhhh ohhhhhhhhhhhh
ohhhhhhhhhhhhhh ohhhhhhhhhhhhhhhhh ohhn ohhp ohooo ohw onnnnnn oohh oohhh oohhoa ooo oooo ooooo
oooooo ooooooooo oooooooooooooooooooooooooo ppppppp rrr shhhhh ss sshhh sshhhhh sss ssshh ssss
sssss ssssss uh uhh uhhh uhhhh uhhhhh uhhhhhhh uhhhhhhhhhhhh uhhhhmm uhm uhmm um umm ummm ummmm
ummmmm ummmmmmm ummmmmmmm ummmmmmmmm uuu uuuu whoa wow www wwww yah yay yea yeah yyy yyyyyyy
yyyyyyyyyyyy
"""
DISFLUENCIES = frozenset(_DISFLUENCIES.split())


@cache
def _normaliser() -> EnglishTextNormalizer:
    normaliser = EnglishTextNormalizer()
    normaliser.standardize_spellings.mapping = {}
    for rule in EXTRA_RULES:
        normaliser.replacers.pop(rule, None)
    return normaliser


def normalise(text: str) -> str:
    """Lower case, no punctuation, numbers as digits. Training targets take this form."""
    return " ".join(_normaliser()(text).split())


def scored_words(text: str) -> list[str]:
    return [word for word in normalise(text).split() if word not in DISFLUENCIES]
