"""The package's import structure and public interface."""

import ast
import inspect
import pkgutil
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

from support import ROOT

import bayesclass as bc

PACKAGE = Path(bc.__file__).parent
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*.py")
}


def iter_imports(module):
    """Yield the absolute name of each module that `module` imports, lazily or for types too."""
    package = f"bayesclass.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{source}.{alias.name}" for alias in node.names]
            submodules = [name for name in names if name.removeprefix("bayesclass.") in SOURCES]
            yield from submodules or [source]


IMPORT_GRAPH = {
    module: {x.partition(".")[2] for x in iter_imports(module) if x.startswith("bayesclass.")}
    for module in SOURCES
}


def test_imports_follow_documented_layer_order_without_cycles():
    page = (ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
    layers = [*re.findall(r"^\| `(\w+)(?:\.py|/)`", page, re.MULTILINE), "__init__"]
    assert set(layers) == {module.partition(".")[0] for module in SOURCES}
    for module, imported in IMPORT_GRAPH.items():
        allowed_layers = layers[: layers.index(module.partition(".")[0]) + 1]
        assert {name.partition(".")[0] for name in imported} <= set(allowed_layers), module
    TopologicalSorter(IMPORT_GRAPH).prepare()  # raises for a cycle within a layer


def test_model_consumers_import_no_distribution():
    consumers = "_models.prediction", "_models.explanation", "_models.next_test"
    for module, imported in IMPORT_GRAPH.items():
        if module.startswith((*consumers, "_rendering.", "_plotting.", "_scorecards.")):
            assert not [name for name in imported if name.startswith("_distributions.")], module
            assert ".distributions" not in SOURCES[module], module


def test_optional_libraries_are_imported_only_by_their_features():
    imports = {(module, x.partition(".")[0]) for module in SOURCES for x in iter_imports(module)}
    required = {*sys.stdlib_module_names, "numpy", "bayesclass"}
    assert {(module, library) for module, library in imports if library not in required} == {
        ("_tables.table", "pandas"),
        ("_plotting.plots", "matplotlib"),
        ("sklearn", "sklearn"),
    }


def test_import_loads_only_numpy_and_standard_library():
    code = (
        "import sys, numpy; before = set(sys.modules); import bayesclass;"
        "print(*{name.partition('.')[0] for name in sys.modules.keys() - before})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded - sys.stdlib_module_names - {"numpy"} == {"bayesclass"}


def test_public_functions_match_reference_and_have_examples():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    documented = dict(re.findall(r"^\| `(\w+)(\(.*?\))`", page, re.MULTILINE))
    functions = {name for name in bc.__all__ if inspect.isfunction(getattr(bc, name))}
    assert set(documented) == functions
    assert len(functions) == 25
    for name in functions:
        signature = inspect.signature(getattr(bc, name))
        unannotated = [x.replace(annotation=x.empty) for x in signature.parameters.values()]
        assert documented[name].replace('"', "'") == str(inspect.Signature(unannotated))
        assert ">>>" in getattr(bc, name).__doc__


def test_table_model_and_card_expose_only_documented_members():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\.(\w+)", page))
    model = bc.fit({"sign": list("uuvv")}, list("aabb"))
    for instance in model, bc.predict(model), bc.scorecard(model, "a"):
        assert {name for name in dir(instance) if not name.startswith("_")} <= documented


def test_no_module_reads_private_name_of_another():
    named_tuple_members = {"_asdict", "_fields", "_make", "_replace", "_field_defaults"}
    for module, source in SOURCES.items():
        defined, accessed = set(), set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef):
                defined.add(node.name)
            elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                defined.add(node.target.id)
            elif isinstance(node, ast.Attribute):
                is_assigned = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
                (defined if is_assigned else accessed).add(node.attr)
            elif isinstance(node, ast.ImportFrom):
                accessed.update(alias.name for alias in node.names)
        private_names = {name for name in accessed if re.match("_[^_]", name)}
        assert private_names <= defined | named_tuple_members, module


def test_dir_lists_only_public_names():
    assert set(dir(bc)) == {*bc.__all__, "__version__", "adjust", "reference"}


def test_walk_packages_finds_every_module():
    walked = {module.name for module in pkgutil.walk_packages(bc.__path__, "bayesclass.")}
    modules = SOURCES.keys() - {"__init__"}
    assert walked == {f"bayesclass.{module.removesuffix('.__init__')}" for module in modules}
    assert all(ast.get_docstring(ast.parse(source)) for source in SOURCES.values())


def test_module_names_are_unique():
    names = [module.rpartition(".")[2] for module in SOURCES if not module.endswith("__init__")]
    assert len(set(names)) == len(names)
