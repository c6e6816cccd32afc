import pytest

from benchmarks.auditing.versions import is_alike, miniature, revised
from benchmarks.planning.catalog import built_in_methods, load_method
from benchmarks.planning.releases import Release, Revision, read_releases
from references.inputs import InputError

OLD = Release(
    revisions=[Revision(version=1, when={})],
    source_hash="old",
    defaults={"width": 8},
    miniature=[0.5],
    jax="1",
    programs={"{} case1 cpu": "a", '{"optimizer": "soap"} awkward cpu': "b"},
)


@pytest.mark.parametrize("name", read_releases())
def test_a_method_s_code_is_that_of_its_version(name):
    assert load_method(built_in_methods()[name]).is_released, "its code has changed: run `nox -s versions`"


# The same code gives the same numbers, unless a library has changed. These use every kind of optimizer.
@pytest.mark.parametrize("name", ["apm", "standard", "piratenet", "ssbroyden", "marquardt", "gauss-newton"])
def test_a_method_gives_the_numbers_of_its_version(name):
    file = load_method(built_in_methods()[name])
    assert is_alike(file.release.miniature, miniature(file))


@pytest.mark.parametrize(
    ("edit", "refactor", "adam", "soap"),
    [
        ({}, False, 1, 1),
        ({"programs": OLD.programs | {"{} case1 cpu": "c"}}, False, 2, 2),
        ({"programs": OLD.programs | {"{} case1 cpu": "c"}}, True, 1, 1),
        ({"programs": OLD.programs | {'{"optimizer": "soap"} awkward cpu': "c"}}, False, 1, 2),
        ({"programs": dict.fromkeys(OLD.programs, "c"), "jax": "2", "source_hash": "old"}, False, 1, 1),
        ({"defaults": {"width": 9}}, False, 2, 2),
        ({"defaults": {"width": 8, "new": 1}}, False, 1, 1),
    ],
)
def test_only_runs_whose_programs_changed_get_a_new_version(edit, refactor, adam, soap):
    new = OLD.model_copy(update={"source_hash": "new"} | edit)
    release = new.model_copy(update={"revisions": revised(OLD, new, refactor)})
    assert [release.version({"optimizer": name}) for name in ("adam", "soap")] == [adam, soap]


def test_other_numbers_cannot_pass_for_a_refactor():
    with pytest.raises(InputError, match="no refactor"):
        revised(OLD, OLD.model_copy(update={"miniature": [0.501]}), refactor=True)
