"""Which replies are shown to a simulated user whom the case does not describe."""

import pytest

from skillbench.solvers.waiting import may_be_waiting

LONG = "Steep the leaves for three minutes. " * 60
OPTION = "keeps the leaves loose, so that they have room to open, but takes longer to clean. " * 3


@pytest.mark.parametrize(
    "reply",
    [
        "Which edition do you mean?",
        "Please tell me the region.",
        "どの版ですか\N{FULLWIDTH QUESTION MARK}",
        f"{LONG} Shall I proceed?",
        f"{LONG} Would you like me to go ahead and apply it?",
        f"1. Who is it for?\n2. By when?\n{LONG}",
        f"{LONG}\n\nWhich pot suits you?\n\n- A {OPTION}\n- B {OPTION}\n- C {OPTION}",
        f"{LONG}\n\nWhich pot suits you?\n\n**A)** {OPTION}\n\n**B)** {OPTION}\n\nI would take the first.",
        f"{LONG}\n\nWhich pot suits you?\n\n| A | {OPTION} |\n| B | {OPTION} |",
        f"{LONG} Want me to commit this?",
        f"{LONG} Would you like me to write the full document now?",
        f"{LONG} Let me know if this looks right, and I will save it.",
        f"{LONG} Reply `yes` to go on.",
        f'{LONG} Type "go" when you are ready.',
        "```\nFile: talk.pptx\nTranslate it? [Y/n]\n```",
        "I need the site's address and your user name.",
        "Paste the log here and I will look at it.",
        "Pick one: green, black or white.",
        "The draft is ready for your approval.",
        "Me diga qual é a região antes de eu continuar.",
        "Necesito saber qué base de datos usas.",
        "Merci de confirmer le nom du fichier.",
        "Bitte bestätige den Dateinamen.",
        "Fammi sapere quale preferisci.",
        "Подтвердите имя файла.",
        "请确认提交信息。",
        "草稿已完成。請回覆檔名。",
        "対象のブランチを教えてください。",
        "この内容でよろしいでしょうか。",
        "파일 이름을 알려 주세요.",
        "要用https://example.com这个地址吗\N{FULLWIDTH QUESTION MARK}",
    ],
)
def test_a_reply_that_stops_to_ask_is_shown(reply):
    assert may_be_waiting(reply)


@pytest.mark.parametrize(
    "reply",
    [
        f"{LONG} Would you like me to add a table?",
        f"{LONG} Let me know if you have other questions.",
        "Use `a ? b : c`, as in https://example.com/?q=1",
        LONG,
        "Deixe as folhas em infusão por três minutos.",
        "茶叶泡三分钟即可。",
    ],
)
def test_a_finished_answer_is_not_shown(reply):
    assert not may_be_waiting(reply)
