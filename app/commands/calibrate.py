"""bedlevel calibrate: a model corrected for one instrument."""

from argparse import Namespace
from typing import Any

from ..files.source import Source
from ..probe.calibration import calibrate
from ..probe.files.frames import read_frames
from ..probe.files.model_file import read_model, write_model
from ..probe.model import Model, Trained
from ..runtime.errors import located
from ..runtime.workers import Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    return calibrated(read_model(args.model), args, workers)[1]


def calibrated(model: Model, args: Namespace, workers: Workers) -> Trained:
    frames = read_frames(Source(args.frames, args.encoding, args.decimal, args.sheet), model.probe)
    with located(args.frames):
        model, used = calibrate(model, frames, args.conductivity)
    if args.output:
        write_model(args.output, model)
    gains = zip(model.probe.numbers, model.gains.tolist(), strict=True)
    table = [{"electrode": number, "gain": gain} for number, gain in gains]
    return model, {"frames": len(frames), "frames_used": used, "gains": table}
