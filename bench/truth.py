"""Converged resistance matrices from NGSolve, which share no code with the product."""

import ngsolve as ng
import numpy as np

from bedlevel.fem.arrays import Floats

from .probes import Keys
from .truth_meshes import rod_mesh, solid_mesh

ORDER = 4
METAL_LENGTH = 1e-6  # The contact of bare metal resists no more than this many metres of liquid.

ng.SetNumThreads(1)


def true_resistance(document: Keys, case: Floats, finer: bool = False) -> Floats:
    """R (L, L) ohm for a probe file's content. `finer` adds one order, and one layer of cells.

    The weak form is ∫ σ ∇u·∇v + Σ_l ∫_l (u - U_l)(v - V_l) / z_l = Σ_l I_l V_l. With A the block
    of u and v, and b_l = ∫_l v / z_l, eliminating u leaves I = (diag(|e_l| / z_l) - B'inv(A)B) U.
    A conducting tank is one more electrode, which carries no current.
    """
    shape = document["probe"]["shape"]
    if shape == "rod":
        mesh, weight, depth = rod_mesh(document, case, 6 + finer), 2 * np.pi * ng.x, -ng.y
    else:
        mesh, weight, depth = solid_mesh(document, 4 + finer), 2 if shape == "tee" else 1, -ng.z

    def step(distance: ng.CoefficientFunction) -> ng.CoefficientFunction:
        x = document["process"]["steepness"] * distance
        return 1 / (1 + ng.exp(ng.IfPos(x + 100, -x, 100)))

    sigma0, sigma1, level, width, *impedances = case
    sigma = sigma0 + (sigma1 - sigma0) * step((depth - level) / width)
    if "upper" in document["process"]:
        height, upper_width, ratio, *impedances = impedances
        sigma += (ratio - 1) * sigma0 * step((level - height - depth) / upper_width)
    surfaces = {f"e{index}": z for index, z in enumerate(impedances)}
    if document["tank"].get("conducting"):
        surfaces["tank"] = METAL_LENGTH / max(sigma0, sigma1)

    space = ng.H1(mesh, order=ORDER + finer)
    u, v = space.TnT()
    contacts = [weight / z * u * v * ng.ds(name) for name, z in surfaces.items()]
    bulk = weight * sigma * ng.grad(u) * ng.grad(v) * ng.dx(bonus_intorder=2)
    system = ng.BilinearForm(sum(contacts, bulk), symmetric=True).Assemble()
    inverse = system.mat.Inverse(space.FreeDofs(), inverse="sparsecholesky")

    # At small z the two terms nearly cancel, so b_l and |e_l| must use the quadrature of A.
    one, load, field = (ng.GridFunction(space).vec for _ in range(3))
    one.FV().NumPy()[: mesh.nv] = 1  # the basis is hierarchical
    loads, fields = np.empty((2, len(contacts), space.ndof))
    for index, contact in enumerate(contacts):
        ng.BilinearForm(contact, nonassemble=True).Apply(one, load)
        field.data = inverse * load
        loads[index], fields[index] = load.FV().NumPy(), field.FV().NumPy()
    admittance = np.diag(loads @ one.FV().NumPy()) - loads @ fields.T
    centre = np.eye(len(contacts), len(impedances))
    centre[: len(impedances)] -= 1 / len(impedances)
    return np.asarray(centre[1:].T @ np.linalg.inv(admittance[1:, 1:]) @ centre[1:])
