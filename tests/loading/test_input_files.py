import io

import pytest
from pypdf import PdfWriter


def names(case):
    return [file.path for file in case.files]


@pytest.mark.parametrize(
    "listed", ["evals/files/a.csv", "skills/tea-notes/evals/files/a.csv", r"evals\files\a.csv"]
)
def test_a_file_is_found_from_the_skill_or_the_repository(case, write, listed):
    write("evals/files/a.csv", "\ufeffthé\r\n")
    assert [(file.path, file.text) for file in case(files=[listed]).files] == [("a.csv", "thé\n")]


def test_a_file_keeps_the_name_that_the_prompt_uses(case, write):
    write("evals/files/a.csv")
    assert names(case(prompt="Sum files/a.csv", files=["evals/files/a.csv"])) == ["files/a.csv"]


def test_a_file_is_found_from_the_evals_folder(case, write):
    write("evals/data/a.csv")
    assert names(case(files=["data/a.csv"])) == ["data/a.csv"]


def test_an_inline_file_may_be_empty(case):
    assert case(files=[{"path": "src/a.py", "content": ""}]).files[0].text == ""


def test_images_and_pdfs_are_attachments_and_other_binaries_are_not(case, write):
    pdf, writer = io.BytesIO(), PdfWriter()
    writer.add_blank_page(9, 9)
    writer.add_blank_page(9, 9)
    writer.write(pdf)
    for name, data in {"a.pdf": pdf.getvalue(), "b.png": b"\x89PNG\r\n\x1a\n", "c.xlsx": b"PK\0"}.items():
        write(f"evals/files/{name}", data)
    document, image, sheet = case(files=["evals/files"]).files
    assert (document.attachment.pages, image.attachment.media_type) == (2, "image/png")
    assert (sheet.text, sheet.attachment) == (None, None)


def test_a_folder_brings_no_secrets_evals_or_results(case, write):
    for name in [".env", "files/.git/config", "trigger-evals.json", "old/iteration-1/a.md", "benchmark.json"]:
        write(f"evals/{name}")
    write("evals/files/cargo-workspace/a.rs")
    assert names(case(files=["evals"])) == ["files/cargo-workspace/a.rs"]


def test_the_skills_own_files_are_dropped_with_a_warning(suite, write):
    write("references/a.md")
    read = suite([{"prompt": "Brew.", "files": ["SKILL.md", "references"]}])
    assert read.cases[0].files == ()
    assert len(read.warnings) == 2


def test_data_that_only_lies_in_the_skills_folder_reaches_both_arms(case, write):
    write("data/a.csv")
    assert names(case(files=["data/a.csv"])) == ["data/a.csv"]


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        ("gone.csv", "is missing"),
        ("../../../outside.txt", "outside the project"),
        ("evals/link.txt", "outside the project"),
        ({"path": "../a", "content": "a"}, "outside the project"),
        ({"path": "a", "content": "YQ==", "encoding": "base64"}, "unknown keys encoding"),
        (".env", "secrets"),
        ("evals/evals.json", "no arm may see"),
        ("../tea-notes-workspace/a.md", "no arm may see"),
        (".", "the skill itself"),
        ("evals/latin.csv", "not UTF-8"),
        ("evals/torn.pdf", "not a readable PDF"),
    ],
)
def test_a_file_that_must_not_or_cannot_be_sent_is_refused(case, folder, write, refusal, listed, cause):
    write("evals/latin.csv", "thé".encode("latin-1"))
    write("evals/torn.pdf", b"%PDF-1.4")
    write(".env")
    write("../tea-notes-workspace/a.md")
    (folder / "evals/link.txt").symlink_to(write("../../../outside.txt"))
    assert cause in refusal(case, files=[listed])


def test_worked_examples_are_instructions_unless_the_prompt_names_them(case, write):
    write("examples/after.md")
    assert case(files=["examples"]).withheld == ("examples/after.md",)
    assert names(case(prompt="Review after.md.", files=["examples"])) == ["examples/after.md"]


@pytest.mark.parametrize("folder_name", ["skills/tea-notes/evals/mocked", "evals/mocked", "mocked"])
@pytest.mark.parametrize("ending", ["", "/a"])
def test_neighbours_land_together_where_the_prompt_says(case, write, folder_name, ending):
    write("evals/mocked/a/x.md")
    write("evals/mocked/b/x.md")
    found = case(prompt=f"Audit {folder_name}{ending}.", files=["evals/mocked/a", "evals/mocked/b"])
    assert names(found) == [f"{folder_name}/a/x.md", f"{folder_name}/b/x.md"]


def test_a_second_suite_is_no_input(case, write, refusal):
    write("evals/quiz.json", [{"prompt": "Pour.", "required_moods": ["calm"]}])
    assert "no arm may see" in refusal(case, files=["evals/quiz.json"], assertions=["Is hot"])


@pytest.mark.parametrize(
    "path",
    ["evals/fixtures/shop/stock.csv", "fixtures/shop", "skills/tea-notes/evals/fixtures/shop/stock.csv"],
)
def test_a_case_that_lists_no_files_gets_the_fixtures_that_its_prompt_names(case, write, path):
    write("evals/fixtures/shop/stock.csv", "sencha")
    write("evals/fixtures/answers.csv", "oolong")
    (file,) = case(prompt=f"Read `{path}`, and not files/gone.csv or evals/fixtures/.").files
    assert (path in file.path, file.text) == (True, "sencha")


def test_both_arms_get_a_fixture_of_the_skill_that_the_prompt_names(case, write):
    write("scripts/fixtures/stock.json", "{}")
    write("scripts/sort.py", "print(1)")
    files = case(prompt="Run scripts/sort.py on scripts/fixtures/stock.json.").files
    assert [file.path for file in files] == ["scripts/fixtures/stock.json"]


def test_the_skills_own_readme_is_no_input_unless_the_prompt_names_it(case, write):
    write("README.md", "This skill steeps briefly.")
    assert case(prompt="My readme is attached.", files=["README.md"]).withheld == ("README.md",)
    assert case(prompt="Shorten README.md.", files=["README.md"]).files


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("old/iteration-1/grading.json", "holds evals or earlier results"),
        ("old/ANSWER_KEY.md", "ANSWER_KEY.md may hold answers"),
        ("other.md", "evals/fixtures/old is missing"),
    ],
)
def test_a_case_whose_prompt_names_a_fixture_that_cannot_be_sent_is_skipped(case, write, name, reason):
    write(f"evals/fixtures/{name}", "{}")
    read = case(prompt="Sum up evals/fixtures/old.")
    assert (reason in read.skip, read.files) == (True, ())


@pytest.mark.parametrize(
    "listed", ["package.json with a build script", "<your-return.pdf>", "fixture: a plan"]
)
def test_a_case_that_only_describes_its_files_is_skipped(case, listed):
    assert "describe a file and do not give it" in case(files=["MEMORY.md", listed]).skip


def test_a_name_with_spaces_is_still_a_path(case, write, refusal):
    write("evals/files/v1.2 of my notes.txt")
    assert case(files=["evals/files/v1.2 of my notes.txt"]).files
    assert "is missing" in refusal(case, files=["evals/files/all of my notes.txt"])


def test_the_files_of_another_skill_keep_their_paths(case, write):
    listed = ["skills/coffee/SKILL.md", "skills/coffee/evals/history.json"]
    for path in listed:
        write(f"../../{path}", "{}")
    assert [file.path for file in case(files=listed).files] == listed
