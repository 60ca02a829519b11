"""The example scripts, the notebook, the documentation's code blocks and the doctests."""

import doctest
import importlib
import io
import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT

import bayesclass as bc

EXAMPLES_DIRECTORY = ROOT / "examples"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXPECTED_OUTPUT = {
    "clinic": "With new risks for that site",
    "europeans": "-+       0.444   0.333   0.222      6  Italian",
    "independence": "a joint table 100%",
    "irises": "Gaussian, leave-one-out: 143 of 150 right",
    "marbles": "white 0.1918 0.5204 0.2878",
    "messages": "billing: Refund my card",
    "partitions": "Equal to one fit on all the data: True",
    "penguins": "10-fold cross-validation of 344 cases",
    "screening": "P(present | +) = 0.03198",
    "stability": "The manual says German for +-",
}
MODULES = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "src").rglob("*.py")
)


@pytest.mark.parametrize(
    "script", sorted(EXAMPLES_DIRECTORY.glob("*.py")), ids=lambda path: path.stem
)
def test_example_script_prints_expected_output(script, tmp_path):
    process = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert EXPECTED_OUTPUT[script.stem] in process.stdout
    assert "DataWarning" not in process.stderr


@pytest.mark.filterwarnings("default")
def test_tutorial_notebook_renders_plots_and_html(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLES_DIRECTORY / "tutorial.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES_DIRECTORY}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    mime_types = [mime_type for output in outputs for mime_type in output.get("data", ())]
    assert mime_types.count("image/png") == 4
    assert "text/html" in mime_types


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_documentation_page_has_passing_code_blocks_and_valid_links(page, tmp_path, monkeypatch):
    """Pages run as if from the repository root. `.ci/run` runs the README's shell commands."""
    text = page.read_text(encoding="utf-8")
    (tmp_path / "examples").symlink_to(EXAMPLES_DIRECTORY)
    monkeypatch.chdir(tmp_path)
    doctest_source = ""
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "json":
            assert isinstance(bc.load(io.StringIO(block)), bc.Table)
        elif language == "pycon":
            doctest_source += block + "\n"
        else:
            assert (page.name, language) == ("README.md", "sh"), "no test executes this code block"
    examples = doctest.DocTestParser().get_doctest(doctest_source, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("name", MODULES)
def test_module_doctests_pass(name):
    module = importlib.import_module(name)
    public_objects = {name: getattr(bc, name) for name in bc.__all__}
    assert (
        doctest.testmod(module, extraglobs=public_objects, optionflags=doctest.ELLIPSIS).failed == 0
    )
