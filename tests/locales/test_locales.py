"""The word lists, and a run in Brazilian Portuguese."""

import re
from string import Formatter

import pytest

import skillbench
from skillbench.locales import ENGLISH, FOLDER, get_locale

PORTUGUESE = get_locale("pt-BR")
# These are looked up by a name alone, with no section in front of it.
BY_NAME = ("counts", "arms", "rubric_terms")


def texts(locale):
    return {
        f"{section}.{name}": text
        for section, names in locale.sections.items()
        for name, text in names.items()
    }


def shape(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field is not None}, text.count("|")


def keys(document):
    match document:
        case dict():
            return {key: keys(value) for key, value in document.items()}
        case list():
            return list(map(keys, document))


@pytest.mark.parametrize("code", [file.stem for file in FOLDER.glob("[a-z]*/") if file.stem != "en"])
def test_every_language_has_exactly_the_keys_and_placeholders_of_english(code):
    ours, theirs = ({key: shape(text) for key, text in texts(w).items()} for w in (get_locale(code), ENGLISH))
    assert ours == theirs


def test_no_key_is_unused():
    files = [file for file in FOLDER.parent.rglob("*") if file.suffix in (".py", ".js", ".html")]
    source = "\n".join(file.read_text(encoding="utf-8") for file in files)
    rubrics = FOLDER.parent.parent / "prompts/skillbench_prompts/rubrics"
    quoted = set(re.findall(r"""["'`]([\w. ]+)(?=["'`])""", source))
    names = {name.replace(" ", "_") for name in quoted} | {
        word for file in rubrics.iterdir() for word in re.findall(r"\w+", file.read_text(encoding="utf-8"))
    }
    # Built keys: f"a.b_{name}" in Python, `a.${name}_b` in JavaScript, and "a.b_" ~ name in a template.
    frames = re.findall(r"""["'`](\w+\.\w*)(?:\$?\{[^{}]+\}(\w*)["'`]|" ~)""", source)
    frames += [(f"{section}.", "") for section in BY_NAME]
    built = {before + name + after for before, after in set(frames) for name in names}
    assert sorted(texts(ENGLISH).keys() - quoted - built) == []


def test_figures_are_written_as_the_language_writes_them():
    def figures(locale):
        rates = f"{locale.percent(0.833)} {locale.percent(1)} {locale.points(-0.125)}"
        return f"{rates} | {locale.usd(1234.5)} | {locale.seconds(1.5)} | {locale.count(1200, 'case')}"

    assert figures(ENGLISH) == "83.3% 100% -12.5 | $1,234.50 | 1.5 s | 1,200 cases"
    assert figures(PORTUGUESE) == "83,3% 100% -12,5 | US$\u00a01.234,50 | 1,5 s | 1.200 casos"


def test_a_language_is_found_however_it_is_spelt_and_an_unknown_one_is_refused():
    assert get_locale("pt_br") is PORTUGUESE
    with pytest.raises(skillbench.InputError, match="Use en or pt-BR"):
        get_locale("tlh")


def test_a_portuguese_run_has_its_headings_and_its_page(world):
    folder = world.run(lang="pt-BR", runs=1).folder
    report = (folder / "report.md").read_text(encoding="utf-8")
    assert re.findall("^#.*", report, re.MULTILINE) == [
        "# Relatório de Avaliação: demo — iteração 1",
        "## Pontuação Geral",
        "## Custo estimado",
        "## Por Avaliação",
        "## Skill agrega valor claro (40 pontos ou mais)",
        "## Baseline confirmado (ambos com 95% ou mais)",
        "## Lacunas da skill",
        "## Observações",
        "## Recomendação",
    ]
    assert "| Faixa de valor | forte |" in report
    assert " ".join(PORTUGUESE.sections["tiers"].values()) == "forte moderado fraco sem_valor negativo"
    assert '<html lang="pt-BR"' in (folder / "report.html").read_text(encoding="utf-8")
    assert "Relatório de Avaliação" in world.cli("report", folder).stdout
    assert "Benchmark of demo" in world.cli("report", folder, "--lang", "en").stdout


def test_the_grader_and_the_judge_are_asked_for_portuguese_and_the_model_is_not(world):
    report = world.run(lang="pt-BR", runs=1, rubric="quality").report
    asked = {
        role: {"Brazilian Portuguese" in call.system + call.prompt for call in world.calls(role)}
        for role in ("answer", "verdicts", "summary", "coverage")
    }
    assert asked == {"answer": {False}, "verdicts": {True}, "summary": {True}, "coverage": {True}}
    assert not re.search("quality|coverage", skillbench.render(report, "md"))


def test_json_keys_codes_and_quotes_are_the_same_in_any_language(world):
    def run(lang):
        world.run(lang=lang, runs=1, workspace=lang)
        files = ("benchmark.json", "eval-1/with_skill/run-1/grading.json")
        return [world.read(f"{lang}/iteration-1/{file}") for file in files]

    (english, english_grading), (portuguese, grading) = run("en"), run("pt-BR")
    for benchmark in (english, portuguese):
        del benchmark["metadata"]["settings"]
    assert keys(portuguese) == keys(english)
    assert (portuguese["value_tier"], portuguese["lift"]) == ("strong", english["lift"])
    assert grading["expectations"] == english_grading["expectations"]
    assert grading["expectations"][0]["evidence"].startswith("It is fact-1-1.")
