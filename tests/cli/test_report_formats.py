"""`report --format` takes its choices from the registry of formats."""

import subprocess
import sys


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout


def test_a_format_that_is_added_to_the_registry_is_a_choice():
    printed = python(
        "from skillbench.commands.formats import FORMATS; FORMATS['tsv'] = str\n"
        "from skillbench.cli.app import app; app(['report', '--help'])"
    )
    assert "|junit|tsv" in printed


def test_listing_the_formats_imports_no_renderer():
    modules = python("import sys, skillbench.cli.app; print(*sys.modules)").split()
    assert "skillbench.commands.formats" in modules
    assert not {"skillbench.reports", "skillbench.viewer"} & set(modules)
