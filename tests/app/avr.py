"""Runs an export on a simulated ATmega328P, built as by Arduino: it as C, and its caller as C++."""

import json
import re

import numpy as np

from tests.app.exports import need, sizes, tool

OPTIONS = ["-mmcu=atmega328p", "-Os", "-Wall", "-Wextra", "-Werror"]
ROWS = 20  # They share the flash with the model.
SKETCH = """#include <avr/sleep.h>
#include <math.h>
#include "units.h"

const float rows[][BEDLEVEL_INPUTS] PROGMEM = {%s};
bedlevel_real in[BEDLEVEL_INPUTS], out[BEDLEVEL_OUTPUTS];

void put(int c) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = c; }
void send(float x)
{
    put('#');
    for (int k = 0; k < 8; k++) {
        const int digit = ((uint8_t *)&x)[k / 2] >> (k & 1 ? 0 : 4) & 15;
        put(digit + (digit < 10 ? '0' : 'a' - 10));
    }
    put('\\n');
}

int main()
{
    UCSR0B = 1 << TXEN0;
#if BEDLEVEL_SENSOR
    static bedlevel_state state;
    bedlevel_start(&state);
#define bedlevel_estimate(in, out) bedlevel_step(&state, in, out)
#endif
    for (auto &row : rows) {
        for (int k = 0; k < BEDLEVEL_INPUTS; k++)
            in[k] = bedlevel_input(k, pgm_read_float(row + k));
        const int status = bedlevel_estimate(in, out);
        for (int k = 0; k < BEDLEVEL_OUTPUTS; k++) send(bedlevel_output(k, out[k]));
        send(status);
    }
    sleep_enable();
    sleep_cpu(); /* With interrupts off, this ends the simulation. */
}
"""


def check_on_avr(export):
    """It must run, and not only link: code that seeks a constant in RAM links just as well."""
    vectors = json.loads((export.folder / "vectors.json").read_text())
    rows = vectors["rows"][:ROWS]
    inputs = ", ".join("{" + json.dumps(row["inputs"])[1:-1] + "}" for row in rows)
    sketch, code, image = (export.folder / name for name in ("sketch.cpp", "o.o", "elf"))
    sketch.write_text(SKETCH % inputs.replace("null", "NAN"))
    tool("avr-gcc", *OPTIONS, "-std=gnu11", "-c", export.folder / "bedlevel.c", "-o", code)
    tool("avr-g++", *OPTIONS, "-std=gnu++11", sketch, code, "-o", image)
    _, data, zeroed = sizes(image, "avr-size")
    assert data == 0  # No constant is copied to RAM.
    assert zeroed <= export.summary["ram_bytes"]

    need("simavr")
    # After a crash simavr waits for a debugger, hence the time limit.
    sent = tool("sh", "-c", 'timeout 20 simavr -m atmega328p -f 16000000 "$0" 2>&1', image)
    found = np.frombuffer(bytes.fromhex("".join(re.findall(r"#(\w{8})", sent))), "<f4")
    expected = np.array([row["outputs"] for row in rows], float)
    for column, wanted, tolerance in zip(
        found.reshape(expected.shape).T, expected.T, vectors["tolerances"], strict=True
    ):
        np.testing.assert_allclose(column, wanted, rtol=0, atol=tolerance)
