"""How the names of tags are matched."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ..runtime.errors import InputError, nearest, warn

_UNIT = re.compile(r"[\[(]([^\[(]{0,80})[\])]$")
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


def stem(heading: str) -> str:
    """The key of a name without its unit, be that in brackets or after a comma, as in RH, %."""
    return tag_key(re.sub(r", \S{1,10}$", "", split_unit(heading)[0]))


def match_tags(names: Sequence[str], tags: Sequence[str]) -> list[int | None]:
    """Each name's position among the tags, or None.

    Brackets belong to the name, as in T (in) and T (out). One side may leave them out if the match
    is then still one to one.
    """
    exact = {tag_key(tag): k for k, tag in enumerate(tags)}
    found = [exact.get(tag_key(name)) for name in names]
    rest: dict[str, tuple[list[int], list[int]]] = {}
    for k in set(range(len(tags))).difference(found):
        rest.setdefault(stem(tags[k]), ([], []))[1].append(k)
    for n, name in enumerate(names):
        if found[n] is None:
            rest.setdefault(stem(name), ([], []))[0].append(n)
    for key, (ours, theirs) in rest.items():
        alone = len(ours) == len(theirs) == 1
        if alone and key in (tag_key(names[ours[0]]), tag_key(tags[theirs[0]])):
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
    key = nearest(stem(name), map(stem, tags))
    if near := [tag for tag in tags if stem(tag) == key]:
        return InputError(f"there is no tag {name}. Did you mean {' or '.join(near)}?")
    listed = ", ".join(tags[:20]) + (", …" if tags[20:] else "")
    remedy = f"Add it, or see if it is one of {listed}." if any(tags) else "Add it."
    return InputError(f"there is no tag {name}. {remedy}")
