"""Races in memory, on a pretend cluster whose runs end in a chosen order."""

import heapq
import random
from dataclasses import dataclass

from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant


def table_race(costs, protected=(), **settings):
    """A race, not yet run, of variants "0", "1", ... and a solver that looks up `costs[block][variant]`."""
    variants = [Variant(str(j), f"a{j}") for j in range(len(costs[0]))]

    def run(request):
        cost = float(costs[request.block][int(request.variant.name)])
        return stopped(cost, request.cap, settings.get("cutoff"))

    return Race(variants, len(costs), RaceSettings(**settings), protected), run


def stopped(cost, cap, cutoff=None):
    if cap is not None and not cost <= cap:
        return Observation(float("nan"), cap, capped=True)
    return Observation(cost, min(cutoff, cost) if cutoff else 1.0)


def raced(costs, protected=(), **settings):
    race, run = table_race(costs, protected, **settings)
    drive(race, run)
    return race.to_record().to_json()


@dataclass
class Played:
    seconds: float
    busy: float  # the share of slot time that was spent on runs
    done: list  # (request, observation), in the order of arrival
    cancelled: list


def play(screening, run, slots, seed=0, stop_after=None):
    """Run to the end with log-normal times, cancelling whatever is no longer wanted."""
    rng, now, work, running, done, cancelled = random.Random(seed), 0.0, 0.0, [], [], []
    while not screening.finished and len(done) != stop_after:
        wanted = screening.wanted(slots)
        assert wanted and len(set(wanted)) == len(wanted)
        cancelled += [request for _, request in running if request not in wanted]
        running = sorted(entry for entry in running if entry[1] in wanted)
        started = {request for _, request in running}
        for request in [request for request in wanted if request not in started][: slots - len(running)]:
            heapq.heappush(running, (now + rng.lognormvariate(0, 1), request))
        work += len(running) * (running[0][0] - now)
        now, request = heapq.heappop(running)
        done.append((request, run(request)))
        screening.tell(*done[-1])
    return Played(now, work / (now * slots), done, cancelled)
