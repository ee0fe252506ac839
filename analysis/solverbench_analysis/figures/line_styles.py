"""One colour, line style, marker and label for each algorithm, shared by all figures."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# Okabe and Ito's colours, without the yellow that vanishes on paper. Dashes and markers repeat the
# distinction, so that nothing rests on colour alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2), (3, 1, 1, 1, 1, 1), (2, 2))
MARKERS = "os^DvPX"
GREY = "#B4B9C0"
LONGEST_LABEL = 34
LONGEST_TITLE = 52  # on two lines


@dataclass(frozen=True)
class LineStyle:
    label: str
    colour: str = GREY
    dashes: tuple[float, ...] = ()
    marker: str = "o"
    highlighted: bool = False

    def line(self, width: float = 1.4) -> dict[str, Any]:
        """Keyword arguments for a Matplotlib line."""
        return {
            "color": self.colour,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "linewidth": width if self.highlighted else 0.6,
            "zorder": 3 if self.highlighted else 2,
        }

    def points(self, size: float = 4.5) -> dict[str, Any]:
        """Keyword arguments for markers with no line between them."""
        return {
            "color": self.colour,
            "linestyle": "none",
            "marker": self.marker,
            "markersize": size if self.highlighted else size * 0.75,
            "markeredgewidth": 0,
            "zorder": 4 if self.highlighted else 2,
        }


Palette = Mapping[str, LineStyle]


def palette(
    algorithms: Iterable[str], *, names: Mapping[str, str] | None = None, highlight: Sequence[str] = ()
) -> Palette:
    """Give each algorithm its line style. Only seven get a colour, starting with those in `highlight`."""
    algorithms = list(dict.fromkeys(algorithms))
    chosen = list(dict.fromkeys([*(a for a in highlight if a in algorithms), *algorithms]))[: len(COLOURS)]
    slots = {a: i for i, a in enumerate(a for a in algorithms if a in chosen)}
    labels = shorten([str((names or {}).get(a, a)) for a in algorithms])
    return {
        a: LineStyle(label, COLOURS[slots[a]], DASHES[slots[a]], MARKERS[slots[a]], True)
        if a in slots
        else LineStyle(label)
        for a, label in zip(algorithms, labels, strict=True)
    }


def printable(text: object) -> str:
    """One line with no control characters, which XML and LaTeX cannot hold."""
    return "".join(c if c.isprintable() else " " for c in str(text))


def _differing_parameters(names: list[str], limit: int) -> list[str]:
    """Of variants like ils[kick=4,n=8], drop the parameters that all share, then the end of a long stem."""
    variants = {name: match for name in names if (match := re.fullmatch(r"([^[]+)\[(.+)]", name))}
    brief = {}
    for stem in {match[1] for name, match in variants.items() if len(name) > limit}:
        family = {name: match[2].split(",") for name, match in variants.items() if match[1] == stem}
        shared = set.intersection(*map(set, family.values())) if len(family) > 1 else set()
        for name, words in family.items():
            rest = f"[{','.join(word for word in words if word not in shared)}]"
            room = max(8, limit - len(rest))
            brief[name] = (stem if len(stem) <= room else f"{stem[: room - 1]}…") + rest
    found = [brief.get(name, name) for name in names]
    return found if len(set(found)) == len(set(names)) else names


def panel_titles(instances: Iterable[object]) -> list[str]:
    """Names in full where they fit. Otherwise shared folders go first, then other folders, then the middle."""
    names = [str(name) for name in instances]
    shared = os.path.commonprefix(names).rfind("/") + 1
    for titles in (names, [name[shared:] for name in names], [name.rpartition("/")[2] for name in names]):
        if all(titles) and len(set(titles)) == len(set(names)):
            shortest = titles
            if max(map(len, titles), default=0) <= LONGEST_TITLE:
                return [printable(title) for title in titles]
    return shorten(shortest if all(names) else names, LONGEST_TITLE)


def shorten(names: Sequence[str], limit: int = LONGEST_LABEL) -> list[str]:
    """Cut long names in the middle, at a place that keeps them apart."""
    names = _differing_parameters([printable(name) for name in names], limit)
    middle = limit // 2
    best = names
    for attempt, head in enumerate(sorted(range(3, limit), key=lambda h: abs(h - middle))):
        cut = [n if len(n) <= limit else f"{n[:head]}…{n[len(n) - (limit - head - 1) :]}" for n in names]
        if attempt == 0 or len(set(cut)) > len(set(best)):
            best = cut
        if len(set(best)) == len(set(names)):
            break
    counts, seen = Counter(best), Counter[str]()
    labels = []
    for label in best:
        if counts[label] > 1:
            stem = label[: limit - 4]
            seen[stem] += 1
            label = f"{stem} ({seen[stem]})"
        labels.append(label)
    return labels
