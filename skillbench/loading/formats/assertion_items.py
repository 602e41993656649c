"""Reads one item of a list of assertions: as prose, as typed checks, or as a check that is left out."""

import re
from collections.abc import Iterable, Iterator, Mapping

from skillbench.core.assertion import PROHIBITION, Assertion
from skillbench.core.check import Check, CheckSpec, split_name
from skillbench.core.errors import InputError, Problem
from skillbench.loading.findings import Findings
from skillbench.loading.formats.fields import AssertionForm, CheckForm, keys_of
from skillbench.loading.formats.node import BARE_PATH
from skillbench.loading.formats.unknown_keys import NOTES, meant
from skillbench.scorers.checks import CHECKS, find_check, operands_of, parse_check
from skillbench.scorers.checks.text import is_text_search
from skillbench.scorers.checks.vocabulary import MEANINGS, is_negated, meaning_of, subject_of

IDENTIFIER = re.compile(r"[A-Za-z0-9_-]+")
CODE = re.compile(r"[a-z_][\w.]* ?(==|[<>!]=|[<>]) ?[\w.'\"-]+|\S*\\[|.]\S*|[a-z]+(_[a-z]+)+:\S.*")
"""A comparison such as `errors == 0`, a pattern for grep, or a call such as `file_exists:a.txt`.

None of them means anything to a grader.
"""
PYTHON = re.compile(r"\A(assert .*[(=\[]|(from \S+ )?import \w.*\n)|\n *assert ")
REGEX_PATH = re.compile(r"\\\.\w+\$?$|^\.\*/")
LESSER = re.compile(r"bonus|desired|nice.to.have|optional|should.pass", re.IGNORECASE)
REGEX_FLAGS = re.compile(r"[ims]+")
ONE_WORD = re.compile(r"[!-~]+")
NO_SENTENCE = re.compile(r"[!-~]+|[^\w\"'`“].*")
LABEL = re.compile(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)+")
DENIAL = re.compile(r"(the \w+ )?((do|does|did|must|should) )?(not|never|no|\w+n['’]t)\b", re.IGNORECASE)
SAYS_IT_EXISTS = re.compile(r"\S.* (exists?|created|written|saved|present)\.?", re.IGNORECASE)
ASSERTION_KEYS = keys_of(AssertionForm)
PROSE_KEYS = ASSERTION_KEYS - keys_of(CheckForm) | {"type"}
REWRITE = 'Write it as a plain sentence, or as a check such as {"type": "contains", "value": "…"}.'


def read_assertion(item: object, findings: Findings, unchecked: list[str]) -> Iterator[Assertion]:
    """Yield the assertion that an item of a list holds, or nothing if it is faulty or is left out."""
    if isinstance(item, str) and item.strip() and not _is_for_a_program(item.strip()):
        warn_of_one_word(item.strip(), findings)
        yield Assertion(id="", text=item.strip(), place=findings.place)
        return
    item = _with_operand(item)
    with findings.collecting():
        if kind := _foreign_kind(item):
            unchecked.append(kind)
            findings.warn(
                f"The check `{kind}` is not a form that is read. It is left out of the score.", REWRITE
            )
        elif form := AssertionForm.read(item, findings):
            yield _assertion(form, findings)


def warn_of_one_word(text: str, findings: Findings) -> None:
    """Point out an assertion that is no sentence."""
    if ONE_WORD.fullmatch(text):
        mend = "Write a sentence, or use `must_contain` if the answer must hold that very word."
        findings.warn("The assertion is a single word or label, so the grader must guess at it.", mend)


def _is_for_a_program(text: str) -> bool:
    """Return whether a text is code, or only the path of a file that holds the real assertion."""
    return bool(CODE.fullmatch(text) or PYTHON.search(text) or (BARE_PATH.fullmatch(text) and "/" in text))


def _with_operand(item: object) -> object:
    """Take the `text` of a search for its `value`, if it is one word or begins with a mark."""
    if not isinstance(item, dict) or item.keys() - {"id", "weight", "path"} != {"type", "text"}:
        return item
    if _is_search(str(item["type"])) and NO_SENTENCE.fullmatch(str(item["text"])):
        return {("value" if key == "text" else key): value for key, value in item.items()}
    return item


def _foreign_kind(item: object) -> str | None:
    """Name a check that neither code nor a grader can decide, and that is no misspelling of one of ours."""
    if isinstance(item, list):
        return "[...]"
    if isinstance(item, dict) and isinstance(item.get("check"), list):
        return "check: [...]"
    if isinstance(item, dict) and "type" in item and not find_check(str(item["type"])):
        if isinstance(item.get("assertions"), list):
            return str(item["type"])
        if isinstance(item.get("value"), bool):
            item = item | {"value": str(item["value"])}
    if not (form := AssertionForm.read(item, Findings())) or isinstance(form.check, dict):
        return None
    type_name = _type_name(form)
    unread = _unread(form)
    if _is_for_a_program(_prose(form)) and not form.operands:
        return "code"
    if form.path and REGEX_PATH.search(form.path):
        return f"{type_name} on a pattern of paths"
    if _prose(form):
        return type_name if _may_be_operand(form, type_name) else None
    if find_check(type_name) or (type_name and form.pattern and meaning_of(type_name) <= {"not"}):
        _refuse_misspellings(unread, ASSERTION_KEYS)
        is_foreign = (unread or form.operands) and not _parse(type_name, form, unread)
        kind = f"{type_name} with {', '.join(unread)}" if unread else type_name
        return kind if is_foreign else None
    _refuse_misspellings(unread, PROSE_KEYS)
    words = frozenset(MEANINGS).union(*(split_name(name) for check in CHECKS for name in check.names))
    respelt = "_".join(meant(word, words) or word for word in split_name(type_name))
    if find_check(respelt):
        raise InputError(Problem(f"The type {type_name!r} is no known check.", f"Did you mean `{respelt}`?"))
    return type_name or ", ".join(unread) or None


def _may_be_operand(form: AssertionForm, type_name: str) -> bool:
    """Return whether a check has only a `text`, which may be what to look for or what must be true.

    Graded as prose, {"type": "not_contains", "text": "rm -rf"} would ask for the opposite.
    """
    prose = _prose(form)
    is_sentence = len(prose.split()) >= 4 or bool(SAYS_IT_EXISTS.fullmatch(prose))
    has_only_text = prose == form.text and not _unread(form) and not _has_operand(form, type_name)
    return bool(find_check(type_name)) and has_only_text and (is_negated(type_name) or not is_sentence)


def _has_operand(form: AssertionForm, type_name: str) -> bool:
    """Return whether a check says what to look for. The path of a search only says where."""
    return any(name != "path" or not _is_search(type_name) for name, _ in form.operands)


def _is_search(type_name: str) -> bool:
    """Return whether a type looks for a text, in the answer or in a file."""
    return is_text_search(subject_of(type_name) - {"file"})


def _unread(form: AssertionForm) -> dict[str, object]:
    return {key: value for key, value in form.unknown.items() if not NOTES.fullmatch(key)}


def _assertion(form: AssertionForm, findings: Findings) -> Assertion:
    """Read an assertion as typed checks if all of it is understood, and otherwise as prose."""
    unread = _unread(form)
    type_name = _type_name(form)
    prose = _prose(form)
    checks = _checks(type_name, form, unread, findings)
    if not checks:
        _refuse_misspellings(unread, ASSERTION_KEYS)
        _fall_back_on_prose(form, type_name, prose, list(unread), findings)
        if _forbids(type_name) and not DENIAL.match(prose):
            prose = PROHIBITION.format(prose)
    text = prose or "; ".join(check.describe() for check in checks)
    return Assertion(id=form.id or "", text=text, weight=form.weight, checks=checks, place=findings.place)


def _refuse_misspellings(keys: Iterable[str], known: frozenset[str]) -> None:
    for key in keys:
        if key not in known | ASSERTION_KEYS and (name := meant(key, known)):
            raise InputError(Problem(f"`{key}` is not a known key.", f"Did you mean `{name}`?"))


def _forbids(type_name: str) -> bool:
    """Whether a type prohibits its text, as `must_not` does. `no_regression` is only a category."""
    return is_negated(type_name) and (meaning_of(type_name) == {"not"} or find_check(type_name) is not None)


def _fall_back_on_prose(
    form: AssertionForm, type_name: str, prose: str, unread: list[str], findings: Findings
) -> None:
    """Say what the grader will not use, or stop if it would have nothing sound to go on."""
    keys = [*dict(form.operands), *unread, *(form.check if isinstance(form.check, dict) else [])]
    found = f"the type {type_name!r}" if type_name else "no type"
    found += f" and the keys {', '.join(keys)}" if keys else ""
    if not prose:
        message = f"The assertion has no prose and is no known check: it has {found}."
        raise InputError(Problem(message, REWRITE))
    if (is_negated(type_name) or "negative" in type_name.lower()) and not DENIAL.match(prose):
        reading = "as a prohibition" if _forbids(type_name) else "as it is written"
        mend = "To be sure, say in the text what must be true, such as “Does not …”, and remove its `type`."
        findings.warn(f"With the type {type_name!r}, the text is graded {reading}.", mend)
    if LESSER.fullmatch(type_name) and "weight" not in form.model_fields_set:
        findings.warn(
            f"An assertion of the type {type_name!r} counts as much as any other.", "Give it a `weight`."
        )
    if keys or find_check(type_name) or _has_operand_in_check(form):
        mend = "To run it in code, use a type and operands listed in docs/evals.md."
        findings.warn(f"An assertion with {found} is graded on its prose alone.", mend)


def _type_name(form: AssertionForm) -> str:
    names = [name for name in (form.type, form.check) if isinstance(name, str) and IDENTIFIER.fullmatch(name)]
    return next(filter(find_check, names), form.type or next(iter(names), ""))


def _has_operand_in_check(form: AssertionForm) -> bool:
    """Return whether an assertion is like {"type": "code_contains", "check": "brew(", "description": …}."""
    is_short = isinstance(form.check, str) and len(form.check.split()) < 4 and not find_check(form.check)
    return is_short and bool(form.description) and "contains" in split_name(form.type or "")


def _prose(form: AssertionForm) -> str:
    """Every field of prose, since one may be a heading and another the substance."""
    written = (form.description, form.assertion, form.criteria)
    # A lone `flags_large_files` gives a grader nothing to go on.
    fields = [each for each in written if each and not LABEL.fullmatch(each)]
    if isinstance(form.check, str) and (not IDENTIFIER.fullmatch(form.check) or _has_operand_in_check(form)):
        fields.append(form.check)
    parts = [part.strip() for part in (form.text or "", *fields) if part.strip()]
    if not parts and form.name and " " in form.name.strip():
        return form.name.strip()
    return " — ".join(dict.fromkeys(parts))


def _checks(
    type_name: str, form: AssertionForm, unread: Mapping[str, object], findings: Findings
) -> tuple[Check, ...]:
    """Return all of the assertion's checks, or none if any of them is not understood."""
    if not isinstance(form.check, dict):
        parsed = [_parse(type_name, form, unread)]
    elif unread:  # A key that we do not know may change what the checks mean.
        return ()
    else:
        shared = form.model_dump(include={"ignore_case", "case_sensitive"})
        parts = [CheckForm.read(shared | part, findings.at("check")) for part in _spelt_out(form.check)]
        parsed = [_parse(part.type or "", part, part.unknown) if part else None for part in parts]
    checks = tuple(filter(None, parsed))
    return checks if len(checks) == len(parsed) else ()


def _parse(type_name: str, form: CheckForm, extras: Mapping[str, object]) -> Check | None:
    ignore_case = form.ignore_case or not form.case_sensitive
    if type_name and form.pattern and meaning_of(type_name) <= {"not"}:
        # A type such as `content` or `must_not` leaves it to the pattern to say that it is a search.
        type_name = f"{type_name}_regex"
    operands = dict(form.operands)
    if form.pattern and REGEX_FLAGS.fullmatch(flags := str(extras.get("flags", ""))):
        operands["pattern"] = [f"(?{flags}){pattern}" for pattern in form.pattern]
        extras = {key: value for key, value in extras.items() if key != "flags"}
    check = parse_check(CheckSpec(type_name, operands, extras, ignore_case))
    if not check:
        _refuse_misspellings(extras, operands_of(type_name))
    return check


def _spelt_out(check: dict[str, object]) -> Iterator[dict[str, object]]:
    """`{"contains_any": [a, b]}` is short for `{"type": "contains_any", "value": [a, b]}`."""
    if "type" in check:
        yield check
        return
    for name, operand in check.items():
        check_class = find_check(name)
        if check_class is None:
            yield {}
        elif check_class.takes_list:
            yield {"type": name, "value": operand}
        else:
            for item in operand if isinstance(operand, list) else [operand]:
                yield {"type": name} | (item if isinstance(item, dict) else {"value": item})
