"""Whatever a file holds, a reader returns or raises InputError."""

from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillbench.commands.validate import validate
from skillbench.core.errors import InputError
from skillbench.loading.formats.fields import AssertionForm, CaseForm, keys_of
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries

seeded = settings(
    max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

DIALECT = "expect expected rubric must_flag fail_if expected_skills prompt_file tags kind flags scenario"
KEYS = st.sampled_from(
    sorted(
        {*keys_of(CaseForm), *keys_of(AssertionForm), *DIALECT.split(), "evals", "queries", "content", "x"}
    )
)
TYPES = st.sampled_from(["contains", "not_regex", "file_exists", "file_contains", "tool_called", "glob"])
PATHS = st.sampled_from([".", "..", "/", "evals", "SKILL.md", "a\0b", "a" * 300, "SKILL.md/a"])
WORDS = TYPES | PATHS | st.text(max_size=6) | st.text("()[]{}\\?*+<>P:1,a", max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | TYPES, inner, max_size=3),
    max_leaves=6,
)
CHECKS = st.fixed_dictionaries({"type": TYPES}, optional={"value": WORDS, "path": WORDS, "check": VALUES})
CASES = st.builds(
    lambda checks, files, rest: {"prompt": "Brew.", "checks": checks, "files": files} | rest,
    st.lists(CHECKS | VALUES, max_size=2),
    st.lists(WORDS | st.fixed_dictionaries({"path": WORDS, "content": WORDS}), max_size=2),
    st.dictionaries(KEYS, VALUES, max_size=2),
)
PIECES = [
    "\n",
    "  ",
    "- ",
    ": ",
    "? ",
    "[",
    "]",
    "{",
    "}",
    ",",
    '"',
    "&a ",
    "*a",
    "<<",
    "1",
    "---\n",
    "](",
    ")",
]
TAGS = ["!!int ", "!!bool ", "!!set ", "!!binary ", "!!timestamp ", "!!omap ", "!!float "]
TEXTS = st.lists(st.sampled_from([*PIECES, *TAGS, "evals", "prompt", "name"]) | WORDS, max_size=12).map(
    "".join
)


def read_everything(folder, evals=None):
    validate(folder, evals=evals)
    with suppress(InputError):
        read_queries(read_skill(folder), evals)


@seeded
@given(document=VALUES | st.lists(CASES, max_size=2))
def test_any_json(folder, write, document):
    read_everything(folder, write("evals/evals.json", document))


@seeded
@given(document=VALUES | st.lists(CASES, max_size=2) | CASES)
def test_any_file_that_a_search_for_evals_comes_upon(folder, write, document):
    write("../../tests/tea-notes/a.json", document)
    write("../../tests/tea-notes/b.json", {"test_cases": [document]})
    read_everything(folder)


@seeded
@given(content=TEXTS | st.binary(), suffix=st.sampled_from(["json", "jsonl", "yaml"]))
def test_any_bytes_as_evals(folder, write, content, suffix):
    read_everything(folder, write(f"evals/evals.{suffix}", content))


@seeded
@given(head=TEXTS, body=TEXTS)
def test_any_skill(folder, write, head, body):
    write("SKILL.md", f"---\n{head}\n---\n{body}")
    read_everything(folder)
