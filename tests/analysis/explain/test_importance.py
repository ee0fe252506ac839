"""The importance and effects of parameters, on targets where they are planted."""

import io
import math
import random
import statistics
from dataclasses import replace

import pandas as pd
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.explain.importance import Role, explained, explanations
from solverbench_analysis.explain.sweeps import Sweeps
from solverbench_analysis.explain.tuned_space import tuned_space
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant, variant_name
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.figures.importance import importance
from solverbench_analysis.report.formats.page import EmbeddedFigure, page
from solverbench_analysis.report.formats.paper import table_files
from solverbench_analysis.report.formats.text import summary
from solverbench_analysis.report.view import View
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.provenance import AlgorithmRecord
from solverbench_analysis.study.race_record import RaceRecord
from support.planted import (
    BEST,
    INERT,
    OBJECTIVE,
    SPACE,
    Target,
    flat,
    rugged,
    true_effect,
    true_shares,
    tuned,
)
from support.studies import campaign_study


def screened(run, configurations, algorithm="a"):
    """All on four blocks, so that what is tested does not depend on the tuner's choices."""
    variants = {variant_name(algorithm, params): params for params in configurations}
    race = Race([Variant(name, algorithm, params) for name, params in variants.items()], 4, RaceSettings())
    drive(race, run)
    return race.to_record()


def sample(size, space=SPACE):
    rng = random.Random(1)
    return [space.sample(rng) for _ in range(size)]


@pytest.fixture(scope="module")
def race():
    return screened(Target(), [BEST, *sample(110)], "A")


@pytest.fixture(scope="module")
def effects():
    race = screened(Target(), [BEST, *sample(170)], "A")
    found = explained("A", SPACE, race, BEST, OBJECTIVE)
    assert found.explained > 80
    return {effect.parameter.name: effect for effect in found.effects}


def test_each_planted_effect_is_found_and_no_other(effects):
    assert {name: effect.role for name, effect in effects.items() if name not in ("left", "right")} == {
        **dict.fromkeys(("big", "small", "search", "depth"), Role.MATTERS),
        **dict.fromkeys(INERT, Role.UNCLEAR),
    }
    assert next(iter(effects)) == "big"
    for name, share in true_shares().items():
        assert effects[name].importance.value == pytest.approx(share, abs=5)
        assert effects[name].importance.low <= share <= effects[name].importance.high


def test_an_interaction_shows_at_the_winner_and_not_on_average(effects):
    for effect in (effects["left"], effects["right"]):
        average, at_winner = effect.average[effect.worst], effect.at_winner[effect.worst]
        assert effect.role == Role.WITH_OTHERS and average.low < 0 < average.high
        assert 0 < at_winner.low < 100 * math.expm1(0.25) < at_winner.high


def test_effects_are_in_per_cent_from_the_winners_value(effects):
    for name in ("big", "small", "depth"):
        effect = effects[name]
        assert effect.values[effect.reference] == BEST[name]
        truth = true_effect(name, effect.values[effect.worst], BEST[name])
        assert effect.average[effect.worst].value == pytest.approx(truth, rel=0.3)
    assert effects["depth"].active == pytest.approx(50, abs=2)


def capped_at(race, caps):
    """As if each run had been stopped at the cap of its step."""
    candidates = []
    for one in race.candidates:
        own = [caps[step] for step in one.steps]
        over = [run for run, cost in enumerate(one.costs) if cost > own[run]]
        costs = list(map(min, one.costs, own))
        candidates.append(replace(one, costs=costs, capped=len(over), capped_runs=over or None))
    return replace(race, candidates=candidates)


def test_it_cannot_tell_how_slow_a_value_is_whose_runs_were_all_capped(race):
    def stopped(one):
        return replace(one, capped=len(one.costs), capped_runs=range(len(one.costs)))

    slow = next(one.params["search"] for one in race.candidates if one.params["search"] != BEST["search"])
    candidates = [stopped(one) if one.params["search"] == slow else one for one in race.candidates]
    found = explained("A", SPACE, replace(race, candidates=candidates), BEST, OBJECTIVE)
    assert not found.effects and "some values of search was capped" in found.cannot_tell


def test_capped_runs_are_lower_bounds_where_the_record_says_which_they_were(race):
    costs = {step: [one.costs[step - 1] for one in race.candidates] for step in range(1, 5)}
    capped = capped_at(race, {step: statistics.quantiles(own, n=6)[-1] for step, own in costs.items()})
    stored = capped.to_json()
    assert RaceRecord.from_json(stored) == capped
    for one in stored["candidates"]:
        one.pop("capped_runs", None)

    def harm_of_big(record):
        found = explained("A", SPACE, record, BEST, OBJECTIVE)
        effect = next(one for one in found.effects if one.parameter.name == "big")
        return effect.average[-1].value / true_effect("big", effect.values[-1], BEST["big"])

    assert harm_of_big(RaceRecord.from_json(stored)) < 0.8 < harm_of_big(capped) < 1.2


def test_the_tuners_own_runs_are_enough():
    race = tuned(Target(), 300)
    found = explained("a", SPACE, race, race.winner.params, OBJECTIVE)
    called = {effect.parameter.name for effect in found.effects if effect.role.is_shown}
    assert "big" in called and called.isdisjoint(INERT)


@pytest.mark.parametrize(
    ("run", "size", "reason"),
    [
        (Target(flat), 40, "predicts unseen configurations too poorly"),
        (Target(rugged), 40, "predicts unseen configurations too poorly"),
        (Target(), 11, "takes 12 configurations, and there are 11"),
        (lambda request: Observation(request.block + 0.1), 20, "the same results"),
        (lambda request: Observation(math.nan), 20, "every run failed"),
    ],
)
def test_it_says_when_it_cannot_tell(run, size, reason):
    found = explained("a", SPACE, screened(run, sample(size)), BEST, OBJECTIVE)
    assert reason in found.cannot_tell and not found.effects


def test_a_value_that_makes_runs_fail_matters_in_a_grid():
    grid = {"how": ["safe", "risky"], "size": [8, 1, 2, 4], "idle": [True, False, [1, 2]]}
    points = [
        {"how": a, "size": b, "idle": c} for a in grid["how"] for b in grid["size"] for c in grid["idle"]
    ]

    def run(request):
        params = request.variant.params
        return Observation(math.nan if params["how"] == "risky" else 10.0 + params["size"])

    race = screened(run, points)
    found = explained("a", tuned_space(None, grid), race, race.winner.params, OBJECTIVE)
    assert [effect.parameter.name for effect in found.effects] == ["how", "size", "idle"]
    assert found.effects[1].values == [1, 2, 4, 8] and found.failed == 48


def test_the_model_is_asked_only_about_allowed_configurations():
    table = {
        "a": {"categorical": ["x", "y", "z"]},
        "n": {"integer": [2, 9], "when": "a != 'x'"},
        "m": {"integer": [1, "n"]},
        "forbidden": ["a == 'z' & n > 5"],
    }
    space = Space.from_table(table, "space")
    sweeps = Sweeps(space, {"a": "x"})
    for index in range(3):
        sweep = sweeps.of(index)
        assert sweep.allowed[0].any() == (index == 0) and (sweep.reference is None) == (index > 0)
        for row in sweep.positions[sweep.allowed]:
            params = space.at([0.5 if math.isnan(place) else place for place in row])
            assert [name in params for name in space.names] == [not math.isnan(place) for place in row]


def study_of(race, **declared):
    study = campaign_study(["A", "B"], instances=4, seeds=1, metric="objective")
    algorithms = {**study.record.algorithms, "A": AlgorithmRecord(**declared)}
    return replace(study, record=replace(study.record, races={"A": race}, algorithms=algorithms))


def test_the_report_shows_it_in_every_format(race):
    study = study_of(race, space=SPACE.to_json())
    view = View(study, analyze(study))
    files, figures = dict(table_files(view)), list(importance(FigureContext(view)))

    table = pd.read_csv(io.StringIO(files["importance-1.csv"]), index_col="Parameter")
    assert table["Importance (%)"].sum() == pytest.approx(100) and table.index[0] == "big"
    assert "big" in files["importance-1.tex"] and "matter" in files["model.md"]
    assert [figure.name for figure in figures] == ["importance-1", "effects-1"]
    assert set(figures[1].data["parameter"]) == set(SPACE.names)
    html = page(view, [EmbeddedFigure.of(figure, figure.plot.to_bytes("svg")) for figure in figures])
    assert "Why it wins" in html and 'id="figure-effects-1"' in html and 'id="table-importance-1"' in html
    assert "small = 100 is at the upper end of 1 to 100" in html


def test_the_terminal_names_an_edge():
    grid = {"kick": [1, 2, 4]}
    race = screened(
        lambda request: Observation(request.variant.params["kick"]), [{"kick": k} for k in (1, 2, 4)], "A"
    )
    study = study_of(race, grid=grid)
    assert "Edge: In the winner of A, kick = 1 is at the lower end of 1 to 4" in summary(
        study, analyze(study)
    )
    assert "there are 3" in explanations(study)[0].cannot_tell
