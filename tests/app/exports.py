"""Exports a model, builds its C source, and runs that as an outside script would."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from tests.app.program import columns, summary

STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
BOUNDS = {"float": 0.001, "table": 0.002, "fixed": 0.01}  # m, or of the target's spread
each_arithmetic = pytest.mark.parametrize("arithmetic", BOUNDS)


def need(name):
    """Without the program the test is skipped, but never in CI."""
    if not shutil.which(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")


def tool(name, *args, text=""):
    """What a program prints."""
    need(name)
    done = subprocess.run([name, *map(str, args)], input=text, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


class Export:
    def __init__(self, model, folder, arithmetic, *options):
        self.folder, self.arithmetic, self.program = folder, arithmetic, folder / "demo"
        self.summary = summary("export", model, "-o", folder, "--arithmetic", arithmetic, *options)
        self.inputs, self.outputs = (
            (folder / f"{name}.txt").read_text(encoding="utf-8").splitlines()
            for name in ("inputs", "outputs")
        )

    def build(self, options=SANITIZED):
        libm = ["-lm"] * (self.arithmetic == "float")
        tool("cc", *STRICT, *options, *self.folder.glob("*.c"), *libm, "-o", self.program)
        return self

    def answer(self, lines):
        """The output's columns by name."""
        text = tool(self.program, text="".join(f"{line}\n" for line in lines))
        assert text.count("\n") == len(lines)
        return columns(",".join(self.outputs) + "\n" + text)

    def run(self, rows, restarts=()):
        """The same for rows of numbers, of which those at `restarts` follow a shutdown."""
        lines = []
        for k, row in enumerate(rows):
            lines += ["restart"] * (k in restarts) + [",".join(map(str, row)).replace("nan", "")]
        asked = np.array(lines) != "restart"
        return {name: values[asked] for name, values in self.answer(lines).items()}

    def run_table(self, table, restarts=()):
        return self.run(np.column_stack([table[name] for name in self.inputs]), restarts)

    def check_vectors(self):
        """Returns the largest error of the first output."""
        vectors = json.loads((self.folder / "vectors.json").read_text())
        inputs, expected, restarts = (
            np.array([row[key] for row in vectors["rows"]], float)
            for key in ("inputs", "outputs", "restart")
        )
        found = self.run(inputs, np.flatnonzero(restarts))
        for name, column, tolerance in zip(
            vectors["outputs"], expected.T, vectors["tolerances"], strict=True
        ):
            np.testing.assert_allclose(found[name], column, rtol=0, atol=tolerance, err_msg=name)
        assert len(set(found["status"])) > 1 or len(self.inputs) == 1
        return np.nanmax(np.abs(found[self.outputs[0]] - expected[:, 0]))

    def on_cortex(self, cpu, *entries):
        """Flash and RAM in bytes. Only `float` is linked to any library but the compiler's own.

        The RAM is that of a caller's variables, and of every function's stack frame at once.
        """
        state = "bedlevel_state state;" * (self.summary["kind"] == "sensor")
        caller = self.folder / "caller.txt"
        caller.write_text(
            f'#include "bedlevel.h"\n{state}bedlevel_real io[BEDLEVEL_INPUTS + BEDLEVEL_OUTPUTS];\n'
        )
        target, code, image = ["-mthumb", f"-mcpu={cpu}"], self.folder / "o.o", self.folder / "elf"
        options = [*STRICT, *target, "-Os", "-fstack-usage"]
        libraries = ["-nostartfiles", "--specs=nano.specs", "-lm"]
        if self.arithmetic != "float":
            options, libraries = [*options, "-ffreestanding"], ["-nostdlib", "-lgcc"]
        tool("arm-none-eabi-gcc", *options, "-c", self.folder / "bedlevel.c", "-o", code)
        assert sizes(code)[1:] == [0, 0]  # no global state
        kept = [f"-Wl,--gc-sections,-e,{entries[0]}", *(f"-Wl,-u,{e}" for e in [*entries, "io"])]
        tool("arm-none-eabi-gcc", *target, code, "-xc", caller, *libraries, *kept, "-o", image)
        text, data, zeroed = sizes(image)
        frames = [line.split("\t") for line in code.with_suffix(".su").read_text().splitlines()]
        assert {kind for _, _, kind in frames} == {"static"}
        flash, ram = text + data, data + zeroed + sum(int(size) for _, size, _ in frames)
        assert flash <= self.summary["flash_bytes"] <= flash + 9000
        assert ram <= self.summary["ram_bytes"] <= ram + 1000
        return flash, ram


def sizes(path, program="arm-none-eabi-size"):
    return [int(size) for size in tool(program, path).splitlines()[1].split()[:3]]
