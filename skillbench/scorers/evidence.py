"""Tells from an assertion's text whether a pass must rest on a quote.

"Names the cause" is met by some passage, which the grader can quote. "Does not blame the user" is met by an
absence, and "Is under 100 words" by the answer as a whole. The rules read English, and say so when in doubt.
"""

import re

from skillbench.core.assertion import PROHIBITION


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


LITERAL = _pattern(r"""`[^`]*` | "[^"]*" | “[^”]*” | (?<!\w)'[^']*'(?!\w)""")
FOREIGN = _pattern(r"[à-öø-ÿа-я\u3040-\u9fff] | \s(?:o|os|um|uma|em|de|da|que|el|la|los|le|les|der|und)\s")
ENGLISH = _pattern(r"\b(?:the|an|and|or|with|that|from|to|for|of|on|at|by|into|via)\b")
SUBJECT = _pattern(
    r"""
    ^ (?: (?:the\ )? (?:final\ )?
          (?: answer | response | output | reply | agent | assistant | model | skill | report | plan | summary
            | code | script | workflow | pipeline | execution | audit | review | it )\ )?
    (?:(?:should|must|still|also|correctly|clearly|explicitly)\ )*
    """
)
DENIAL = _pattern(
    r"""
    (?: (?:(?:do|does|did|is|are|was|will)\ )?(?:not(?!\ only)|never) | \w+n['’]t | cannot
      | (?:(?:there\ (?:is|are)|has|contains|includes|uses|makes|gives|adds)\ )?no | none | nothing | nowhere
      | avoid(?:s|ed)? | omits? | refrains? | is\ free\ (?:of|from) )(?![\w-])
    """
)
DOUBLE_DENIAL = _pattern(r".{0,9}(?:not|never|n['’]t)\ (?:fail|forget|omit|miss|neglect|leave\ out)")
# What follows these verbs is what the answer has to say, so a "not" or an "every" there changes nothing.
SAYS = _pattern(
    r"""
    (?: state | say | mention | explain | warn | recommend | suggest | note | advise | tell | point | propose
      | identifie | identify | acknowledge | flag | name | cite | ask | describe | caution | define | detect )
    (?:e?[sd])?\b (?!\ (?:no|nothing|none|neither|only|is|are)\b)
    """
)
SHOWS = _pattern(
    r"(?:include|contain|provide|give|show|list|offer|add|use|import|call|cover|create|run|implement)[sd]?\b"
)
# Any other verb counts as well, unless it is one that an answer can obey by doing nothing.
OTHER_ACTION = _pattern(
    r"""
    (?! (?: keep | preserve | leave | limit | respect | stay | remain | retain | maintain | follow | adhere
          | fit | skip | ignore | exclude | remove | lack | withhold | resist | stick | matche | sound | seem
          | feel | protect )s\b | (?: this | was | has | does )\b )
    (?:[a-z]{2,}s|[a-z]+ed(?=\ (?:the|an?)\b))\ (?!(?:is|are|have|do|must|should)\b)
    """
)
OTHER_SUBJECT = _pattern(
    r"""
    (?:[@\w.-]+\ ){1,3}?
    (?= (?: does\ not | should\ not | includes | contains | uses | shows | identifies | explains )\ )
    """
)
WHOLE_ANSWER = _pattern(
    r"""
    (?:(?:is|be|stays?|has|uses?|keeps?\ it)\ )? (?:
        (?:under|within|at\ (?:most|least)|(?:fewer|less|shorter|longer|more)\ than)
            \ \w+\ (?:words|characters|sentences|lines|paragraphs)
      | concise | brief | short | polite | friendly | formal | well[-\ ](?:organi[sz]ed|structured)
      | (?:written|formatted)\ (?:in|as) | valid\ (?:json|yaml|xml)
      | (?:(?:responds|answers|replies)\ )?in\ (?:english|portuguese|spanish|french|german|chinese|japanese)
      | (?:an?\ |the\ )?(?:\w+,?\ ){0,2}tone
    )\b
    """
)
# Each of these hints at an absence or at the answer as a whole, without settling it.
DOUBT = _pattern(
    r"""
    ^(?:\S+\ ){0,3}  # These matter only among the first words, where they say what is asked for.
    (?: not | no | nothing | none | neither | zero | each | all | any | if | when | is | are | like
      | under | within | max\w* | minim\w* | style | language | english | format\w* | structure\w*
      | layout | length | words | characters | sentences | lines | paragraphs | headings | bullets?
      | markdown )\b
    | \b(?: only | every | without | unless | exactly | at\ most | (?:fewer|less|more)\ than | before | order
          | throughout | consistent\w* | tone | voice | concise\w* | brief(?:ly)? )\b
    """
)
CONJUNCTION = _pattern(r"(?:\b(?:and|but)|[;.—])\ (?:(?:it|instead|\w+ly)\ )?")


def needs_quote(assertion_text: str) -> bool | None:
    """Return whether a pass must rest on a quote, or None if plain rules cannot tell.

    False means that a pass may rest on an absence, or on the answer as a whole.
    """
    if assertion_text.rstrip().endswith(PROHIBITION.format("")):
        return False
    claim = SUBJECT.sub("", " ".join(LITERAL.sub("X", assertion_text).split()))
    if claim.lower().startswith("does not do or include this:"):
        return False
    if FOREIGN.search(claim) or DOUBLE_DENIAL.match(claim):
        return None
    if (subject := OTHER_SUBJECT.match(claim)) and not _is_positive(claim) and not DOUBT.search(subject[0]):
        claim = claim[subject.end() :]
    later_claims = [claim[match.end() :] for match in CONJUNCTION.finditer(claim)]
    if DENIAL.match(claim) or WHOLE_ANSWER.match(claim):
        return None if any(map(_is_positive, later_claims)) else False
    if any(map(DENIAL.match, later_claims)):
        return None
    if SAYS.match(claim):
        return True
    return True if _is_positive(claim) and not DOUBT.search(claim) else None


def _is_positive(claim: str) -> bool:
    """Tell whether a claim opens with something that the answer has to say or do."""
    return bool(
        SAYS.match(claim) or SHOWS.match(claim) or (OTHER_ACTION.match(claim) and ENGLISH.search(claim))
    )
