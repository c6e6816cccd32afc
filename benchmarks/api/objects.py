"""A class or a dict that exists only in the caller's process, written out as the file that a worker can load."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import cloudpickle
import tomli_w
from pydantic import ValidationError

from benchmarks.planning.catalog import built_in_methods, method_name, refuse_ignored_settings
from benchmarks.planning.own_imports import is_library, location
from benchmarks.planning.sources import is_built_in
from methods.parts.interface import Method
from references.cases import Definition
from references.files import cache_folder, write_text
from references.inputs import InputError, explain
from reports.store.naming import digest

Name = str | PathLike[str]
MethodLike = Name | type[Method]
CaseLike = Name | Mapping[str, Any]

MODULE = """\
{description!r}

import pickle

Defined = pickle.loads({pickled!r})


class Entrant(Defined):
    pass
"""


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def method_argument(method: MethodLike) -> str:
    """A class called `SoftWeights` becomes the method `soft-weights`."""
    if isinstance(method, str | PathLike):
        return fspath(method)
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"a method is a name, a file or a subclass of Method, not {method!r:.80}")
    if (home := location(sys.modules.get(method.__module__))) and is_built_in(home):
        return method_name(home)
    name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", method.__name__).lower().strip("_")
    if name.replace("_", "-") in built_in_methods():
        raise InputError(f"class {method.__name__} has the name of a built-in method, so rename it")
    refuse_ignored_settings(f"class {method.__name__}", method)
    # A dataclass without a docstring is given its signature as one.
    description = "" if (method.__doc__ or "").startswith(f"{method.__name__}(") else method.__doc__ or ""
    return _written("methods", f"{name}.py", MODULE.format(description=description, pickled=_pickled(method)))


def case_argument(case: CaseLike) -> str:
    """A dict has the keys of a case file, and may add `name`."""
    if isinstance(case, str | PathLike):
        return fspath(case)
    try:
        keys = json.loads(
            json.dumps(dict(case), default=lambda v: fspath(v) if isinstance(v, PathLike) else v.tolist())
        )
        name = keys.pop("name", None)
        definition = Definition.model_validate(keys, context={"folder": Path()})
    except ValidationError as error:
        raise InputError(f"the case: {explain(error, Definition.model_fields)}") from None
    except (TypeError, ValueError, AttributeError):
        raise InputError(f"a case is a name, a file or a dict of numbers and text, not {case!r:.80}") from None
    name = f"typed-{definition.fingerprint[:6]}" if name is None else name
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w .+=,()-]{0,79}", name)):
        raise InputError(f"the case: key 'name': write up to 80 letters, digits, spaces and hyphens, not {name!r:.60}")
    return _written("cases", f"{name}.toml", tomli_w.dumps(definition.model_dump(mode="json")))


def _pickled(method: type[Method]) -> bytes:
    """With all that it uses of the caller's own modules, which a worker could not import."""
    own = [module for module in list(sys.modules.values()) if (place := location(module)) and not is_library(place)]
    own = [module for module in {id(each): each for each in own}.values() if module.__name__ in sys.modules]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(method)
    except Exception as error:
        raise InputError(f"class {method.__name__} uses something that cannot be sent to a worker: {error}") from None
    finally:
        for name in {module.__name__ for module in own}:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def _written(kind: str, name: str, text: str) -> str:
    write_text(path := cache_folder(kind) / digest(text, 16) / name, text)
    return str(path)
