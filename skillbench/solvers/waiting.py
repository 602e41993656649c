"""Tells, without a model, whether a reply may have stopped for the user.

A false alarm costs one small call of the simulated user, who has the last word. A miss has unfinished work
graded. So these patterns are generous.
"""

import re

SHORT_REPLY_CHARACTERS = 1_200
QUESTIONNAIRE_CHARACTERS = 4_000
ENDING_CHARACTERS = 500

CODE_OR_LINK = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|https?://[!-~]+", re.DOTALL)
LIST_OR_TABLE_ROW = re.compile(r"^[ \t*]*(?:[-*+|]|\(?\w[.)]|Option \w\b)[ *:].*\n*", re.MULTILINE)
QUESTION_MARK = re.compile(r"[?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}]")
KEYS_TO_PRESS = re.compile(
    r"[\[(](?:y|yes|s|sim) ?/ ?(?:n|no|não)\b|\b(?:reply|respond|type|say|answer)(?: with)? [*`\"'“]",
    re.IGNORECASE,
)
REQUESTS = {
    "English": (
        r"\b(?:let me know|(?:tell|send|give|show) me|reply with|say the word|your (?:approval|go-ahead)"
        r"|(?:wait|waiting) for (?:you|approval|confirmation)|awaiting|before I (?:can|go|proceed|start)"
        r"|I(?:['\N{RIGHT SINGLE QUOTATION MARK}]ll| will)? need (?:to know|you|the|a|some|more|two|three)"
        r"|(?:once|when|after) you (?:confirm|approve|reply|answer|choose|pick|share|provide|send)"
        r"|please (?:provide|share|send|confirm|choose|specify|clarify|paste|select|pick|answer|reply"
        r"|describe|review|approve|enter|upload)|(?:pick|choose|select) (?:one|an option)"
        r"|(?:confirm|approve|paste|share)\b[^.\n]*\b(?:and I|to proceed|to continue))"
    ),
    "Portuguese": r"\b(?:por favor|me (?:diga|avise|envie)|confirme|responda|aguardo|preciso saber)\b",
    "Spanish": r"\b(?:dime|dígame|indícame|avísame|envíame|confírmame|elige|necesito (?:saber|que))\b",
    "French": r"\b(?:veuillez|merci de|(?:dis|dites|indiquez|envoyez)-moi|confirmez|répondez|j.attends)\b",
    "German": r"\b(?:bitte|sag mir|gib mir|ich warte|ich (?:brauche|benötige))\b",
    "Italian": r"\b(?:per favore|dimmi|fammi sapere|indicami|attendo|ho bisogno di)\b",
    "Russian": r"\b(?:пожалуйста|подтверди|уточни|ответь|сообщи|пришли|выбери)",
    "Chinese": "[请請][你您先]?(?:确认|確認|[选選回告]|提供|说明|說明|补充|補充)|告[诉訴]我|等待?[你您确確]",
    "Japanese": "(?:教えて|選んで|知らせ|確認|選択|返信)[して]*(?:ください|下さい)|(?:[でま]す|しょう)か。",
    "Korean": "주세요|주시면|주십시오",
}
"""Ways to ask without a question mark."""
# Trying only where a word or a character outside ASCII begins makes the search about twice as fast.
REQUEST = re.compile(rf"(?=\b\w|[^\0-\x7f])(?:{'|'.join(REQUESTS.values())})", re.IGNORECASE)
OFFER = re.compile(
    r"\b(?:(?:would you like|want|need|like) (?:me to|help|more|any)|would (?:it|that) help|anything else"
    r"|any (?:other |more |further )?questions|let me know if|does (?:this|that) help|feel free)[^?\n]*\??",
    re.IGNORECASE,
)
NEXT_STEP = re.compile(
    r"\b(?:proceed|go ahead|approve|confirm|continue|apply|start|commit|push|save|implement|execute"
    r"|(?:write|create|run|draft) (?:it|this|these|them|the)|looks? (?:right|good)|before I)\b",
    re.IGNORECASE,
)


def may_be_waiting(reply: str) -> bool:
    """Whether a reply may have stopped for the user. A long one that ends by offering more has not."""
    if KEYS_TO_PRESS.search(reply[-ENDING_CHARACTERS:]):  # These are often set as code.
        return True
    prose = CODE_OR_LINK.sub("", reply)
    if len(reply) <= SHORT_REPLY_CHARACTERS:
        return _asks(prose)
    if len(reply) < QUESTIONNAIRE_CHARACTERS and len(QUESTION_MARK.findall(prose)) > 1:
        return True
    # A long list of options may follow the question.
    endings = {text[-ENDING_CHARACTERS:] for text in (prose, LIST_OR_TABLE_ROW.sub("", prose))}
    return any(_asks(_without_offers(ending)) for ending in endings)


def _asks(prose: str) -> bool:
    return bool(QUESTION_MARK.search(prose) or REQUEST.search(prose))


def _without_offers(prose: str) -> str:
    """Remove offers of more help, but keep an offer to take the next step of the task."""
    return OFFER.sub(lambda offer: offer[0] if NEXT_STEP.search(offer[0]) else "", prose)
