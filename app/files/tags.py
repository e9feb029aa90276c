"""How the names of tags are matched."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ..runtime.errors import InputError, nearest, warn

_UNIT = re.compile(r"[\[(]([^\[(]{0,30})[\])]$")
_BRACKETS = str.maketrans("[]", "()", "\ufeff")


def split_unit(heading: str) -> tuple[str, str]:
    """A heading's name, and the unit in brackets after it."""
    heading = heading.strip("\ufeff").strip()
    match = _UNIT.search(heading)
    return (heading[: match.start()].strip(), match[1]) if match else (heading, "")


@lru_cache(maxsize=1 << 15)
def tag_key(name: str) -> str:
    """The name without its case, and without separators except between digits: T1.1 is not T11."""
    text = unicodedata.normalize("NFKC", name).casefold().translate(_BRACKETS)
    return re.sub(r"(?<!\d)_|_(?!\d)", "", re.sub(r"[\s_.-]+", "_", text))


def match_tags(names: Sequence[str], tags: Sequence[str]) -> list[int | None]:
    """Each name's position among the tags, or None.

    Brackets belong to the name, as in T (in) and T (out). One side may leave them out if the match
    is then still one to one.
    """
    exact = {tag_key(tag): k for k, tag in enumerate(tags)}
    found = [exact.get(tag_key(name)) for name in names]
    rest: dict[str, tuple[list[int], list[int]]] = {}
    for k in set(range(len(tags))).difference(found):
        rest.setdefault(tag_key(split_unit(tags[k])[0]), ([], []))[1].append(k)
    for n, name in enumerate(names):
        if found[n] is None:
            rest.setdefault(tag_key(split_unit(name)[0]), ([], []))[0].append(n)
    for stem, (ours, theirs) in rest.items():
        alone = len(ours) == len(theirs) == 1
        if alone and stem in (tag_key(names[ours[0]]), tag_key(tags[theirs[0]])):
            found[ours[0]] = theirs[0]
    return found


def find_tag(name: str, tags: Sequence[str]) -> int:
    """The name's position among the tags."""
    (found,) = match_tags([name], tags)
    if found is None:
        raise no_such_tag(name, tags)
    return found


def find_tags(
    inputs: Sequence[str], target: str, tags: Sequence[str], offered: Sequence[str]
) -> tuple[list[int], int | None]:
    """The positions of a model's inputs, and of its target if it is there.

    For an input that is missing, the nearest of `offered` is suggested.
    """
    *found, goal = match_tags([*inputs, target], tags)
    if None in found:
        taken = {tags[k] for k in found if k is not None}
        others = [tag for tag in dict.fromkeys(offered) if tag not in taken]
        raise no_such_tag(inputs[found.index(None)], others)
    positions = [k for k in found if k is not None]
    for name, k in zip(inputs, positions, strict=True):
        if tag_key(name) != tag_key(tags[k]):
            warn(f"the column {tags[k]} is taken for the model's tag {name}.")
    return positions, goal


def no_such_tag(name: str, tags: Sequence[str]) -> InputError:
    stems = [tag_key(split_unit(tag)[0]) for tag in tags]
    stem = nearest(tag_key(split_unit(name)[0]), stems)
    if near := [tag for tag, other in zip(tags, stems, strict=True) if other == stem]:
        return InputError(f"there is no tag {name}. Did you mean {' or '.join(near)}?")
    listed = ", ".join(tags[:20]) + (", …" if tags[20:] else "")
    remedy = f"Add it, or see if it is one of {listed}." if tags else "Add it."
    return InputError(f"there is no tag {name}. {remedy}")
