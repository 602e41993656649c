"""Holds a change to the evals from before it, so that it cannot pass its gate by weakening them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, Query
from skillbench.loading.names import Namer
from skillbench.locales import Locale
from skillbench.planning.white_space import trimmed


def no_weaker_cases(old: Sequence[Case], new: Sequence[Case]) -> tuple[Case, ...]:
    """Return the new cases, but with each that the change alters or deletes as it was before.

    A case that only gains assertions is not altered. One that could not be run before is not brought back.
    """
    cases = {case.slug: case for case in new}
    ids = Namer(reserved={str(case.id) for case in new})
    slugs = Namer(reserved=set(cases))
    for before, now in _pairs(old, new):
        if before.skip or (now and _demands_as_much(now, before)):
            continue
        if now:
            cases[now.slug] = replace(before, id=now.id, slug=now.slug)
        else:
            slug = slugs.make(before.slug)
            cases[slug] = replace(before, id=ids.make(str(before.id)), slug=slug)
    return tuple(cases.values())


def no_weaker_queries(old: Sequence[Query], new: Sequence[Query]) -> tuple[Query, ...]:
    """Return the old trigger queries, and those that the change adds."""
    prompts = {query.prompt for query in old}
    return (*old, *(query for query in new if query.prompt not in prompts))


def altered_cases(old: Sequence[Case], new: Sequence[Case], locale: Locale) -> Iterator[str]:
    """Describe each case and assertion that a change deletes or alters."""
    pairs = list(_pairs(old, new))
    paired = {now.slug for _, now in pairs if now}
    with_new_prompts = {str(case.id): case for case in new if case.slug not in paired}
    for before, same_prompt in pairs:
        if not (now := same_prompt or with_new_prompts.get(str(before.id))):
            yield locale("selection.case_deleted", case=before.slug)
            continue
        if _task(now) != _task(before):
            yield locale("selection.case_altered", case=before.slug)
        for assertion in _lost_assertions(before, now):
            if successor := _successor(assertion, before, now):
                yield locale(
                    "selection.assertion_reworded", case=before.slug, old=assertion.text, new=successor.text
                )
            else:
                yield locale("selection.assertion_deleted", case=before.slug, old=assertion.text)


def dropped_queries(old: Sequence[Query], new: Sequence[Query], locale: Locale) -> Iterator[str]:
    """Describe each trigger query that a change deletes or reverses."""
    kept = list(map(trimmed, new))
    return (locale("selection.query_deleted", query=each.prompt) for each in old if trimmed(each) not in kept)


def _pairs(old: Sequence[Case], new: Sequence[Case]) -> Iterator[tuple[Case, Case | None]]:
    """Yield each old case with the new one that has its prompt. Several may share a prompt."""
    unpaired = defaultdict(list)
    for case in new:
        unpaired[trimmed(case.prompt)].append(case)
    for case in old:
        candidates = unpaired[trimmed(case.prompt)]
        if now := max(candidates, key=partial(_likeness, case), default=None):
            candidates.remove(now)
        yield case, now


def _likeness(before: Case, now: Case) -> tuple[bool, int, bool]:
    return _task(now) == _task(before), -len(_lost_assertions(before, now)), now.id == before.id


def _demands_as_much(now: Case, before: Case) -> bool:
    return _task(now) == _task(before) and not _lost_assertions(before, now)


def _task(case: Case) -> object:
    """Return all that bears on a case's answers and grades, except for its assertions."""
    return trimmed(replace(case, id="", slug="", title=None, category=None, assertions=()))


def _lost_assertions(before: Case, now: Case) -> list[Assertion]:
    def demand(assertion: Assertion) -> object:
        return trimmed(assertion.model_copy(update={"id": ""}))

    kept = list(map(demand, now.assertions))
    return [assertion for assertion in before.assertions if demand(assertion) not in kept]


def _successor(assertion: Assertion, old: Case, new: Case) -> Assertion | None:
    """Find what an assertion became: a new text under its id, or its text with another check or weight."""
    old_texts = {each.text for each in old.assertions}
    reworded = [each for each in new.assertions if each.id == assertion.id and each.text not in old_texts]
    altered = [each for each in new.assertions if each.text == assertion.text]
    return next(iter(reworded + altered), None)
