"""The Gaussians that make up a hypothesis: the table's cells, perhaps each with a second step."""

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Floats, Ints

# Above an undeclared second step, δ has this mean and this standard deviation. The mean has the
# sign that puts the zone between the two steps between the outer liquids in conductivity.
STEP_MEAN, STEP_SPREAD = 0.25, 0.2


@dataclass(frozen=True)
class Components:
    """C linear models in c = s (1, ε), which has n entries.

    cells      (C,)  the table's cell that each one comes from
    log_mass   (C,)  under the prior
    pieces     (C, n, R)  of the transfer resistances, as weights of the table's basis
    spreading  (C, n, L) 1/m  of the own resistances less z / area, at the mean z
    deltas     (C, n, L)  of s δ at each electrode, as far as a second step causes it
    upper      (C,) m  the depth of that step, or NaN
    """

    cells: Ints
    log_mass: Floats
    pieces: Floats
    spreading: Floats
    deltas: Floats
    upper: Floats

    def take(self, rows: Ints) -> Components:
        return Components(*(getattr(self, part.name)[rows] for part in fields(self)))

    def stepped(
        self, log_odds: Floats, upper: Floats, signs: Floats, effects: Floats, shapes: Floats
    ) -> Components:
        """Each with a second step at `upper` (C,) m, which adds three entries to ε.

        They weigh the step itself, a shift of it and a widening. For δ = 1 above the step, those
        have the `effects` (C, 3, R) on the pieces, and the `shapes` (C, 3, L) at the electrodes.
        `signs` (C,) are those of ln(σ1 / σ0).
        """

        def extended(pieces: Floats, units: Floats) -> Floats:
            longer = np.hstack([pieces, STEP_SPREAD * units])
            longer[:, 0] += STEP_MEAN * signs[:, None] * units[:, 0]
            return longer

        pieces, deltas = extended(self.pieces, effects), extended(self.deltas, shapes)
        spreading = extended(self.spreading, 0 * shapes)
        return Components(self.cells, self.log_mass + log_odds, pieces, spreading, deltas, upper)
