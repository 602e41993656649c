"""The rules by which the quote check reads a text: its words, sentences, clauses, negations and asides."""

import re
import unicodedata
from functools import lru_cache

# These scripts put no space between words, or in Korean before a particle, so each character is a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
# Python does not count accents, Arabic and Hebrew vowels or Indic signs as letters.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u0dff])"
WORD = re.compile(
    rf"""
    (?P<mark> ^[ \t]*(?:>[ \t]*)*(?:[-+*][ \t])? (?<=[\s>])  # A bullet or a block quote.
        | -{{1,2}}> | => | ={{3,}} | </?(?:br|b|i|em|strong)\ ?/?> )
    | {LETTER}+ (?:['’]t\b)?
    | (?:(?<![\w)%°-])[-−])? \d+ (?:[.,]\d+)*
    | [<>!=]= | [<>=≤≥≠+±×÷%$€£¥←＜＞＝％] | && | !(?=[a-z(])
    | (?<=\d)[*/^](?=\d) | (?<=\d\ )[-/^](?=\ \d) | (?<=[\w)]\ )\*(?=\ [\w(])  # Elsewhere these are marks.
    | [{UNSPACED}]
    """,
    re.VERBOSE | re.MULTILINE,
)
SPELLINGS = str.maketrans({"’": "'", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "×": "x"})

SENTENCE_END = re.compile(
    r"""
    (?= [.!?。！？।\#/`\n] ) (?:  # Looking ahead first makes the search several times as fast.
    # The dot after the number of a list item is no full stop.
    (?: [!?] | (?<!\d)\. | (?<=\w[\w\ .]\d)\. | (?<=\w[\ .]\d\d)\. ) [*_"”')]* (?=\s)
    | [。！？।]
    | (?:^|(?<=\s))(?:\#+\ |//\ |```).*\n?  # A heading, a comment or a code fence.
    | (?<![\w,\\*])\n | (?<!\\)\n(?![ \t]*[a-z])  # Any other line, unless it is wrapped or continued.
    )
    """,
    re.VERBOSE,
)
CLAUSE_END = re.compile(
    r"""
    [,;:|()，、；：—–→] | \s-+>?\s | \b(?:and|but|so|because|since|until|unless|if|when|while|which)\b
    | (?<=\w)(?<!not)["”]  # In `"No parking" is the rule`, the negation ends with the name.
    """,
    re.VERBOSE,
)
NEGATION = re.compile(
    r"""
    \b(?: not(?!\ only) | no | non | never | none | nor | neither | nothing | cannot | \w+n['’]t | dont
        | without | avoid | rarely | seldom | hardly | instead\ of | rather\ than
        | não | nunca | nem | nenhuma? | sem | jamais | evite | jamás | ni | sin | ningun[oa] | ningún
        | ne | n(?=['’]\w) | pas | sans | aucune? | mai | senza
        | nicht | nie | niemals | kein\w{0,2} | ohne | niet | geen | nooit | inte | ikke | aldrig
        | nigdy | ei | älä | nu | ні | не | нет | нельзя | никогда | без
        | değil | tidak | jangan | bukan | không | đừng | δεν | μην
        | لا | ليس | لم | لن | לא | אל | मत | 안 | 못 )\b
    | 不(?![同错錯过過仅僅断斷]) | (?<![特分区區类類级級识識个個])[别別] | 未(?![来來])
    | 非(?!常) | [没沒勿無无莫] | 禁止 | 避免
    | ない | ません | 않 | 없 | 마세요 | 마십시오 | ไม่ | อย่า | ห้าม | नहीं
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These deny only the word that follows, as in "no milk". In Portuguese, "no" is no negation at all.
NARROW_NEGATIONS = {"no", "non"}
# These negations come after the words that they deny.
LATE_NEGATION = re.compile(
    r"\b(?:nicht|nie|niemals|niet|nooit|inte|ikke|pas|değil)\b|ない|ません|禁止|않|없|마세요|마십시오|नहीं"
)
# The items of a list under a lead-in such as "Do not:".
DENIED_LIST = re.compile(
    r"(?=[nae])(?:(?<!if )\bnot|n['’]t|\bnever|\bavoid|\bnão|\bnunca|\bevite)(?: do)?[*_:]+\n+"
    r"((?:[ \t]*(?:[-*+•]|\d+[.)])[ \t].*\n?)+)",
    re.IGNORECASE,
)

# A quote may leave these out without saying so.
ASIDES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^[ \t>#*]*\d{1,3}[.)](?!\d)",  # The number of an item in a list.
        r"\[[xX]\]",  # A ticked box.
        r"(?<=\])\([^()\s]*\)",  # The target of a link.
        r"(?<=\|)[^|\n]+(?=\|)",  # A cell of a table.
        r"```\w+",  # The language of a code block.
        r"(?<!\S)(?:#|//|--)[ \t].*",  # A comment.
        r"(?<!\S)--?[a-zA-Z][\w-]*+(?!=|[ \t]+\d)",  # A flag alone.
        r"""(?<!\S)--?[a-zA-Z][\w-]*[= ](?:"[^"\n]*"|'[^'\n]*'|[^\s-]\S*)""",  # A flag with its value.
    )
]
# A quote may leave these out too, but not if they hold a negation.
DETAILS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"\([^()\n]*\)",  # A remark in parentheses.
        r"^[ \t]*(?:[-*+•]|\d+[.)])[ \t].*",  # An item of a list.
        r"\$?\b[A-Z]+(?:_[A-Z]+)+\b|<[a-zA-Z][\w-]*>",  # A placeholder in a command.
        r"(?<!\S)[a-zA-Z]\S* \\$",  # The last argument on a line of a command that goes on.
        r"\b(?:an?|the|this|that|it|your|is|are)\b",  # A word that carries little meaning.
        r"^[ \t]*\w+:",  # The key of a value.
    )
]


def find_words(text: str) -> list[re.Match[str]]:
    """Find the words of a text. Numbers and operators count as words, and other marks are ignored."""
    return [match for match in WORD.finditer(text) if match["mark"] is None]


def split_words(text: str) -> list[str]:
    """Return the words of a text, in the spelling by which they are compared."""
    return [normalize(match[0]) for match in find_words(text)]


@lru_cache(maxsize=4096)
def normalize(word: str) -> str:
    """Return one spelling for the forms of a word that graders mix up, including a plural's final "s"."""
    plain = unicodedata.normalize("NFKC", word).translate(SPELLINGS).casefold()
    return plain.removesuffix("s") if len(plain) > len("https") else plain
