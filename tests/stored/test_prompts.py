"""An edit of a prompt that grades or answers must decide whether results stay comparable."""

import hashlib

from skillbench.core.keys import PROMPT_VERSIONS
from skillbench_prompts import FOLDER

# If an edit can move a score, change the template's entry in PROMPT_VERSIONS. Then update its hash here.
HASHES = {
    "skill": "7c39a5bc1f4d",
    "task": "3c320f5784ec",
    "grade_rules": "9d56b9fe4bc6",
    "grade": "b0f9ba720258",
    "compare_rules": "fd77389a8df2",
    "compare": "0c9846e211c0",
    "exhibit": "62d218809b34",
    "rate_rules": "e83c39230058",
}


def test_no_versioned_template_has_changed_unnoticed():
    texts = {name: (FOLDER / f"{name}.md").read_text(encoding="utf-8") for name in PROMPT_VERSIONS}
    assert {name: hashlib.sha256(text.encode()).hexdigest()[:12] for name, text in texts.items()} == HASHES
