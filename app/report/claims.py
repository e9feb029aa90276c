"""A paper's claims, beside what its recipe and our default give."""

from collections.abc import Sequence
from dataclasses import dataclass

from .parts import Part


@dataclass(frozen=True)
class Claim:
    """`results` are with the paper's recipe, and with our default. The first decides `holds`."""

    topic: str
    claim: str
    results: Sequence[str]
    holds: bool


def judged(claims: Sequence[Claim], caveat: str) -> tuple[str, Part]:
    """The verdict, and the table."""
    failed = [claim.topic for claim in claims if not claim.holds]
    verdict = f"With the paper's recipe, {len(claims) - len(failed)} of {len(claims)} claims hold."
    verdict += f" We disagree on: {'; '.join(failed)}." * bool(failed)
    rows = [
        {
            "the paper's claim": claim.claim,
            "its recipe, here": claim.results[0],
            "our default": claim.results[1],
            "finding": "agrees" if claim.holds else "disagrees",
        }
        for claim in claims
    ]
    return verdict, Part("Claims and results", caveat, rows, name="claims")
