import subprocess
import sys

import pytest
from commands import ROOT, TOY, spinodal, toy_run

STEP = "        params = jax.lax.fori_loop"


def edited(tmp_path, old, new):
    (tmp_path / "mine.py").write_text(TOY.read_text().replace(old, new))
    return tmp_path / "mine.py"


def test_a_breakpoint_stops_for_the_user_and_nothing_is_saved(tmp_path):
    mine = edited(tmp_path, STEP, f"        breakpoint()\n        jax.debug.print('span {{}}', span.steps)\n{STEP}")
    command = [sys.executable, "-m", "benchmarks", *toy_run(tmp_path / "out", "--steps", 3, "--debug", method=mine)]
    done = subprocess.run(
        list(map(str, command)), input="p self.scale * 7\nc\n", capture_output=True, text=True, cwd=ROOT
    )
    assert done.returncode == 0 and all(text in done.stdout for text in ("0.07", "span 1", "step 3,", "error ")), done
    assert not (tmp_path / "out").exists()
    code, output = spinodal(*toy_run(tmp_path / "out", "--steps", 3, method=mine))
    assert code == 1 and "--debug" in output and "    breakpoint()" in output


def test_a_nan_is_traced_to_its_line(tmp_path):
    mine = edited(tmp_path, "0.99 * params +", "jnp.sqrt(0.5 - span.progress(index)) * params +")
    code, output = spinodal(*toy_run(tmp_path / "out", "--steps", 200, "--debug", method=mine))
    assert code == 1 and "return jnp.sqrt(0.5" in output and "nan" in output


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (STEP, f"        jnp.ones(2) @ jnp.ones(3)\n{STEP}", "jnp.ones(2) @ jnp.ones(3)"),
        ("import os", "import os\nos.nothing()", "os.nothing()"),
        ("    def init(", "    def validate(self, problem):\n        int('x')\n\n    def init(", "int('x')"),
    ],
)
def test_a_failure_shows_the_user_s_own_traceback(tmp_path, old, new, line):
    mine = edited(tmp_path, old, new)
    for command in (["check", mine], toy_run(tmp_path / "out", "--steps", 3, method=mine)):
        code, output = spinodal(*command)
        assert code and f'File "{mine}", line' in output and f"    {line}" in output and "worker.py" not in output, (
            output
        )
