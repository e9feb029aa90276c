"""The page that goes with an export."""

from typing import Any

USES = {
    "probe": """\
bedlevel_real frame[BEDLEVEL_INPUTS], out[BEDLEVEL_OUTPUTS];
for (int k = 0; k < BEDLEVEL_INPUTS; k++) frame[k] = bedlevel_input(k, volts[k]);
if (bedlevel_estimate(frame, out) == BEDLEVEL_OK) depth = bedlevel_output(0, out[0]);""",
    "sensor": """\
bedlevel_state state;
bedlevel_real in[BEDLEVEL_INPUTS], out[BEDLEVEL_OUTPUTS];
bedlevel_start(&state);
/* At each time step, with NaN for no reading, and bedlevel_restart(&state) after a shutdown: */
for (int k = 0; k < BEDLEVEL_INPUTS; k++) in[k] = bedlevel_input(k, readings[k]);
status = bedlevel_step(&state, in, out);
estimate = bedlevel_output(0, out[0]);""",
}
NOTES = {
    "probe": """\
The status is 0 for `ok`, 2 for `no_interface` and 3 for `rejected`. Errors are of the depth, in
metres. The model's calibration is applied, so give the voltages as they are measured.""",
    "sensor": """\
The status is 0 for `ok`, 1 for `held`, 2 for `outside` and 3 for `starting`. After a step,
`state.tags[k]` is 0 if input k was read, 1 if it is held, 2 if it is frozen and 3 if it is outside.
Errors are in the target's unit. The last input is the lab result of that row's sample; it takes
effect `lab_delay` rows later. A silence longer than `gap_seconds` is a shutdown: give the program
the line `restart`, which it answers with `nan`s, and do so before each batch too. For a shorter
silence, give an empty row at each step. In fixed point, a reading exactly at the
spike filter's limit may be judged the other way than in Python.
The stated error leaves that out.""",
}
PAGE = """\
# A bedlevel {kind} in C99, with `{arithmetic}` arithmetic

`cc -std=c99 *.c -lm` builds a demonstration program. It answers each line of comma-separated
numbers, in the order of `inputs.txt`, with one in the order of `outputs.txt`. `nan` is no value.

Firmware takes `bedlevel.c` and the headers. It needs no heap, and has no global state.
On an AVR, compile it with `-std=gnu11`: with `-std=c99` its constants go to RAM.

```c
#include "units.h"

{use}
```

{note}

| figure | value |
| --- | --- |
{figures}

- Flash and RAM are upper bounds for `bedlevel.c` on a Cortex-M with `gcc -Os`. Flash includes the
  library routines that it calls. RAM includes the stack, the state, the inputs and the outputs.
- The multiplications are for one estimate. Each tanh and exp is counted as one.
- `error_against_python` is the worst difference on made-up rows. It comes from a NumPy emulation of
  the rounding and any tanh table, not from compiled code. Your rows may reach a few times as much.
- Against the truth: {truth}.

`vectors.json` has rows of inputs with Python's outputs, and a tolerance for each output. `null` is
no value. Feed the rows in order to check a build or a port.

## What it lacks

{lacks}
"""


def readme(summary: dict[str, Any]) -> str:
    kind = summary["kind"]
    figures = [
        f"| `{key}` | {_figure(value)} |"
        for key, value in summary.items()
        if not isinstance(value, str)
    ]
    lacks = "\n".join(f"- {item}" for item in summary["lacks"].split("; "))
    parts = {"use": USES[kind], "note": NOTES[kind], "figures": "\n".join(figures), "lacks": lacks}
    return PAGE.format_map(summary | parts)


def _figure(value: float | None) -> str:
    if value is None or value != value:
        return "not known"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
