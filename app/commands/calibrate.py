"""bedlevel calibrate: a model corrected for one instrument."""

from argparse import Namespace
from typing import Any

from ..files.source import Source
from ..probe.calibration import calibrate
from ..probe.files.frames import read_frames
from ..probe.files.model_file import read_model, write_model
from ..runtime.errors import located
from ..runtime.workers import Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    model = read_model(args.model)
    frames = read_frames(Source(args.frames, args.encoding, args.decimal, args.sheet), model.probe)
    with located(args.frames):
        model, used = calibrate(model, frames, args.conductivity)
    write_model(args.output, model)
    gains = zip(model.probe.numbers, model.gains.tolist(), strict=True)
    table = [{"electrode": number, "gain": gain} for number, gain in gains]
    return {"frames": len(frames), "frames_used": used, "gains": table}
