"""The code that a method trains with, found by reading its imports and never by running it."""

import ast
import functools
import hashlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("benchmarks", "methods", "references", "reports")
# The referee's own part in a run's result.
SPANS, COMPILED = "benchmarks/refereeing/spans.py", "benchmarks/refereeing/compiled.py"


def source_text(path: Path) -> str:
    """As Python reads it, so line ends and a byte-order mark make no difference."""
    return importlib.util.decode_source(path.read_bytes())


def imported_files(path: Path) -> dict[str, Path]:
    """This file, and all it imports from the project or from its own folder, by their relative names."""
    found: dict[str, Path] = {}
    waiting = [(path.relative_to(ROOT).as_posix() if is_built_in(path) else path.name, path)]
    while waiting:
        name, file = waiting.pop()
        if name not in found:
            found[name] = file
            for module in _imports(source_text(file), package=".".join(Path(name).parent.parts)):
                folder = ROOT if module.partition(".")[0] in PACKAGES else path.parent
                waiting += _files_of(module, folder)
    return found


def is_built_in(path: Path) -> bool:
    return path.parent == ROOT / "methods"


def source_hash(path: Path) -> str:
    return digest(imported_files(path) | {name: ROOT / name for name in (SPANS, COMPILED)})


def harness_hash() -> str:
    """Of all the code that a worker runs, apart from the methods' own modules, and of the built-in equations."""
    patterns = ("benchmarks/**/*.py", "methods/parts/**/*.py", "references/**/*.py", "reports/store/*.py")
    code = digest({path.relative_to(ROOT).as_posix(): path for glob in patterns for path in ROOT.glob(glob)})
    equations = [path.read_text("utf-8") for path in sorted(ROOT.glob("references/equations/*.toml"))]
    return hashlib.sha256(repr([code, equations]).encode()).hexdigest()[:16]


def digest(files: dict[str, Path]) -> str:
    """Of these modules' code, without its comments, docstrings and layout."""
    outlines = sorted((name, _outline(source_text(path))) for name, path in files.items())
    return hashlib.sha256(repr(outlines).encode()).hexdigest()[:16]


@functools.cache
def _outline(text: str) -> str:
    """Unlike `ast.dump`, the same in every release of Python."""

    def parts(node: object) -> object:
        match node:
            case ast.Expr(value=ast.Constant(value=str())):
                return None
            case ast.Constant(value=value):
                return ascii(value)
            case ast.AST():
                return type(node).__name__, [
                    (name, kept) for name, part in ast.iter_fields(node) if (kept := parts(part))
                ]
            case list():
                return [kept for item in node if (kept := parts(item)) is not None or item is None]
        return node

    return ascii(parts(ast.parse(text)))


def _files_of(module: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """The module's file, and each package's on the way to it."""
    parts = module.split(".")
    for stem in ("/".join(parts[:length]) for length in range(1, len(parts) + 1)):
        yield from (
            (name, folder / name) for name in (f"{stem}.py", f"{stem}/__init__.py") if (folder / name).is_file()
        )


@functools.cache
def _imports(text: str, package: str) -> set[str]:
    modules: set[str] = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            modules.update(f"{base}.{alias.name}" for alias in node.names)
    return modules
