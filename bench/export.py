"""One exported estimate against ONNX Runtime on the same networks, a frame at a time."""

import ctypes
import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from bedlevel.app.export.arithmetic import Arithmetic, Layer
from bedlevel.app.export.probe import ProbeLayout, Stages
from bedlevel.app.probe.files.model_file import read_model
from bedlevel.learn.probe.features import FLOOR
from bedlevel.learn.scaling import Scaler

from .probes import example
from .report import figure, heading
from .timing import run_command

CALLS = 2000


class Graph:
    """The networks as the export lays them out, each ensemble merged into one wide network.

    If `screened`, it also gives the three numbers that the screen judges a frame by. The C code
    always does that, and works out the interval and the status too.
    """

    def __init__(self, layout: ProbeLayout, screened: bool) -> None:
        self.nodes, self.constants, self.outputs, features = [], [], [], {}
        self.voltages = len(layout.gains)
        for stages, network, _ in layout.heads:
            key = stages.projection.tobytes()
            if key not in features:
                features[key] = self.features(stages)
            hidden = self.node("Tanh", self.layer(network.hidden, features[key]))
            self.outputs.append(self.layer(network.output, hidden))
        if screened:
            screen = layout.model.networks.screen
            u = self.node("Mul", "frame", 1 / (screen.units * layout.gains))
            parts = self.node("MatMul", u, screen.directions.T)
            stray = self.node("Sub", u, self.node("MatMul", parts, screen.directions))
            self.outputs += [parts, self.node("ReduceL2", u), self.node("ReduceL2", stray)]

    def node(self, kind: str, *inputs: str | np.ndarray, **options: object) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **options))
        return self.nodes[-1].output[0]

    def constant(self, value: np.ndarray) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def layer(self, layer: Layer, x: str) -> str:
        return self.node("Gemm", x, layer[:, :-1].T, layer[:, -1])

    def scale(self, scaler: Scaler, x: str) -> str:
        centred = self.node("Sub", x, scaler.centre) if scaler.centre.any() else x
        return self.node("Mul", centred, 1 / scaler.scale)

    def columns(self, x: str, start: int, stop: int) -> str:
        return self.node("Slice", x, *np.array([[start], [stop], [1]]))

    def features(self, stages: Stages) -> str:
        f = self.layer(stages.projection, self.scale(stages.input, "frame"))
        count = len(stages.output.scale) - stages.logarithms
        parts = [self.columns(f, 0, count) if stages.logarithms else f]
        if stages.polar:
            size, first = self.node("ReduceL2", parts[0]), np.arange(count) == 0
            unit = self.node("Div", parts[0], size)
            parts[0] = self.node("Where", first, self.node("Log", size), unit)
        if stages.logarithms:
            own = self.columns(f, count, count + stages.logarithms)
            parts.append(self.node("Log", self.node("Clip", own, np.array(FLOOR), np.array(1.0))))
        f = self.node("Concat", *parts, axis=1) if stages.logarithms else parts[0]
        return self.scale(stages.output, f)

    def session(self) -> onnxruntime.InferenceSession:
        frame = helper.make_tensor_value_info("frame", TensorProto.FLOAT, [1, self.voltages])
        outputs = [helper.make_tensor_value_info(y, TensorProto.FLOAT, None) for y in self.outputs]
        graph = helper.make_graph(self.nodes, "probe", [frame], outputs, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return onnxruntime.InferenceSession(model.SerializeToString(), options)


def microseconds(call: Callable[[], object]) -> float:
    return 1e6 * min(repeat(call, number=CALLS, repeat=15)) / CALLS


def peer(graph: Graph, frame: np.ndarray) -> tuple[float, np.ndarray]:
    """The µs of the quicker way to call ONNX Runtime, and the first network's outputs."""
    session = graph.session()
    binding = session.io_binding()
    binding.bind_cpu_input("frame", frame)
    for name in graph.outputs:
        binding.bind_output(name)
    plain = partial(session.run, graph.outputs, {"frame": frame})
    bound = partial(session.run_with_iobinding, binding)
    return min(microseconds(plain), microseconds(bound)), plain()[0][0]


def compare(path: Path) -> None:
    """Both are called from Python, on buffers that are bound beforehand."""
    model, folder = read_model(path), path.with_suffix(".export")
    layout = ProbeLayout(model, Arithmetic("float", sensor=False))
    run_command("export", path, "-o", folder)
    rows = json.loads((folder / "vectors.json").read_text())["rows"]
    frame = np.array([next(r["inputs"] for r in rows if r["outputs"][-1] == 0)], np.float32)

    (whole, first), (bare, _) = (peer(Graph(layout, screened), frame) for screened in (True, False))
    figure("ONNX Runtime, the networks and their screen", whole, "µs")
    figure("ONNX Runtime, the networks alone", bare, "µs")
    depth = first[layout.heads[0][2].index(0)]

    for number, flags in enumerate(["-O2", "-O2 -march=native"]):
        library, outputs = folder / f"{number}.so", np.empty(len(layout.names), np.float32)
        command = ["cc", "-std=c99", *flags.split(), "-shared", "-fPIC", folder / "bedlevel.c"]
        subprocess.run([*command, "-lm", "-o", library], check=True)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (frame, outputs))
        ours = microseconds(partial(ctypes.CDLL(library).bedlevel_estimate, *pointers))
        figure(f"the export, cc {flags}", ours, "µs")
        figure("  speed-up", whole / ours, least=2)
        figure("  speed-up if only the peer skips the screen", bare / ours)
        figure("  difference in depth", 1000 * abs(outputs[0] - depth), "mm", most=1)


def main() -> None:
    for shape in "rod", "tee":
        heading(f"the {shape}, with float arithmetic")
        probe = example(shape)
        run_command("train", probe, "-o", probe.with_suffix(".json"))
        compare(probe.with_suffix(".json"))
