"""Tables of why a winner wins: how far the model can be trusted, and what it says of each parameter."""

import math
from collections.abc import Iterator

from solverbench_analysis.explain.importance import (
    LEAST_EXPLAINED,
    MOST_P_VALUE,
    Explanation,
    ParameterEffect,
)
from solverbench_analysis.explain.tuned_space import value_text
from solverbench_analysis.report.tables.table import Entry, Table, figure, interval, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.wording import count, listing


def importance_tables(view: View) -> Iterator[Table]:
    yield Table(
        "model",
        "What the tuning runs show",
        "The tuner's model is fitted to each algorithm's tuning runs. Predicted is its share of the differences"
        " between configurations whose runs it was not shown, noise included. Nothing is read from a model that"
        f" predicts under {LEAST_EXPLAINED:.0%}, or that might do so by luck (p > {MOST_P_VALUE:g}).",
        ["Algorithm", "Configurations", "Runs", "Predicted (%)", "Finding"],
        [
            [
                Entry(view.name(one.algorithm)),
                whole(one.configurations),
                whole(one.runs),
                figure(one.explained, lambda share: str(round(share))),
                Entry(_finding(one)),
            ]
            for one in view.explanations
        ],
    )
    for place, one in enumerate(view.explanations, 1):
        unit = one.units.in_brackets
        header = ["Parameter", "Winner", "Finding", "Importance (%)", "Interval", "Worst value"]
        header += [
            f"On average{unit}",
            "Interval on average",
            f"At the winner{unit}",
            "Interval at the winner",
        ]
        caption = sentences(
            f"What the model of {view.name(one.algorithm)}'s tuning runs says of each parameter.",
            IMPORTANCE,
            f"The last columns give the change in {one.units.label} from the winner's value to the worst other one"
            f" ({one.units.better}): on average over the other parameters, and with those as in the winner.",
            "A parameter matters only after allowing for their number, and otherwise at most may.",
            conditions_text(one),
            basis_text(view, one),
        )
        yield Table(
            f"importance-{place}",
            f"Parameter importance {place}",
            caption,
            header,
            [_row(one, e) for e in one.effects],
        )


IMPORTANCE = (
    "Importance is a parameter's share of the variance that the parameters cause over the whole space, with its"
    " interactions."
)


def conditions_text(explanation: Explanation) -> str:
    conditional = [effect.parameter.name for effect in explanation.effects if effect.active < 100]
    inactive = [name for name in conditional if name not in explanation.winner]
    return sentences(
        conditional and "A conditional parameter counts only where it is active.",
        inactive and f"For {listing(inactive)}, inactive in the winner, changes are from the best value.",
    )


def basis_text(view: View, explanation: Explanation) -> str:
    return sentences(
        f"The {view.level} intervals come from draws of the model, which rests on tuning instances and confirms"
        " nothing.",
        explanation.failed
        and f"Failed runs ({explanation.failed:,}) count as somewhat worse than the worst of their block.",
        explanation.capped
        and f"With {count(explanation.capped, 'capped run')}, slow values may be slower than is shown.",
    )


def _finding(explanation: Explanation) -> str:
    if explanation.cannot_tell:
        return f"Cannot tell which parameters matter: {explanation.cannot_tell}."
    names = [effect.parameter.name for effect in explanation.effects if effect.role.is_shown]
    if not names:
        return "No single parameter is shown to have an effect."
    return f"{listing(names, 8)} {'matters' if len(names) == 1 else 'matter'}."


def _row(explanation: Explanation, effect: ParameterEffect) -> list[Entry]:
    name = effect.parameter.name
    average, at_winner = effect.average[effect.worst], effect.at_winner[effect.worst]
    low, high = math.floor(effect.importance.low), math.ceil(effect.importance.high)
    return [
        Entry(name),
        Entry(value_text(explanation.winner[name]) if name in explanation.winner else "inactive"),
        Entry(str(effect.role)),
        figure(effect.importance.value, lambda share: f"{share:.1f}", bold=effect.role.is_shown),
        interval(effect.importance[1:])._replace(text=f"[{low}, {min(high, 100)}]"),
        Entry(value_text(effect.values[effect.worst])),
        figure(average.value),
        interval(average[1:]),
        figure(at_winner.value),
        interval(at_winner[1:]),
    ]
