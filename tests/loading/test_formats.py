"""A new eval format is one class and one entry in the registry."""

import pytest

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.loading.formats import FORMATS
from skillbench.loading.formats.base import CaseEntry, EvalFormat
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite


class FolderFormat(EvalFormat):
    """A folder with an index, which names a file for each case."""

    def find(self, folder):
        return [index.parent for index in folder.glob("evals/index.json")]

    def recognises(self, source):
        return (source.path / "index.json").is_file()

    def cases(self, source, findings):
        for name in source.follow("index.json").document:
            task = source.follow(name).document
            case = Case("", task["title"], task["ask"], (Assertion(id="1", text=task["want"]),))
            yield CaseEntry(case, findings.at(name), files=["evals/stock.csv"])


@pytest.fixture(autouse=True)
def registered():
    FORMATS.append(FolderFormat())
    yield
    FORMATS.pop()


@pytest.mark.parametrize("given", [None, "evals"])
def test_its_cases_are_found_named_and_given_their_files(folder, write, given):
    write("evals/index.json", ["green.json", "green.json"])
    write("evals/green.json", {"title": "Green tea", "ask": "Brew.", "want": "Is green"})
    write("evals/stock.csv")
    cases = read_suite(read_skill(folder), given and folder / given).cases
    assert [(case.id, case.slug, case.files[0].path) for case in cases] == [
        (1, "green-tea", "stock.csv"),
        (2, "green-tea-2", "stock.csv"),
    ]


def test_it_cannot_follow_a_reference_out_of_the_project(folder, write, refusal):
    write("evals/index.json", ["../../../../outside.json"])
    write("../../../outside.json", {})
    assert "outside the project" in refusal(read_suite, read_skill(folder))
