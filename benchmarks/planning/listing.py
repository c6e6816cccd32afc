"""`spinodal list`: methods with their settings, cases and suites."""

import ast
import inspect
import itertools
import sys
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from benchmarks.console import say
from benchmarks.planning.catalog import MethodFile, built_in_methods, find_method, load_method
from benchmarks.planning.settings import adjustable, settings_of
from benchmarks.planning.sources import source_text
from benchmarks.planning.suite import built_in_suites, read_suite
from references.cases import built_in_cases, load_case
from reports.render.escaping import one_line
from reports.store.naming import setting_text


def list_everything(console: Console) -> None:
    files = [load_method(path) for path in built_in_methods().values()]
    say(console, "Methods (`spinodal list NAME` explains one)", "bold")
    for file in files:
        say(console, f"  {file.name}: {file.description.partition(chr(10))[0]}")
        settings = " ".join(f"{key}={setting_text(value)}" for key, value in adjustable(file).items())
        console.print(Padding(Text(one_line(settings), "dim"), (0, 0, 0, 6), expand=False))
    say(console, "Cases", "bold")
    for name in built_in_cases():
        keys = load_case(name).definition.model_dump(mode="json")
        say(console, f"  {name}: " + " ".join(f"{key}={setting_text(value)}" for key, value in keys.items()))
    say(console, "Suites", "bold")
    for name, path in built_in_suites().items():
        say(console, f"  {name}: {read_suite(path).description}")


def explain_method(name: str, console: Console) -> None:
    file = load_method(find_method(name))
    for line in [*file.description.splitlines(), "", str(file.kind.citation), ""]:
        say(console, line)
    table, meanings = Table("Setting", "Default", "Meaning", box=None, pad_edge=False), _meanings(file)
    for key, default in adjustable(file).items():
        choices = settings_of(file)[key].choices
        meaning = meanings.get(key, "") + (f" ({', '.join(map(setting_text, choices))})" if choices else "")
        table.add_row(*(Text(one_line(cell)) for cell in (key, setting_text(default), meaning)))
    console.print(table)


def _meanings(file: MethodFile) -> dict[str, str]:
    """The string that follows a setting in its class, or in the nearest parent that has one; or else its type's."""
    meanings = {
        key: note.documentation
        for key, setting in settings_of(file).items()
        for note in getattr(setting.annotation, "__metadata__", ())
        if hasattr(note, "documentation")
    }
    for kind in reversed(file.kind.__mro__[:-1]):
        with file.imports:
            tree = ast.parse(source_text(Path(inspect.getfile(sys.modules[kind.__module__]))))
        for node in (node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == kind.__name__):
            for pair in itertools.pairwise(node.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(value=str(text))):
                        meanings[key] = text
    return meanings
