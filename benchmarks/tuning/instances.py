"""Instances for the tuning benchmark. An instance's number fixes its kind, its size and its content."""

import itertools
import random

Clauses = list[list[int]]


def formula(number: int) -> str:
    """Random 3-SAT, graph colouring or a Latin square with holes, in DIMACS."""
    rng = random.Random(f"formula {number}")
    clauses = (_three_sat, _colouring, _latin_square)[number % 3](rng)
    variables = max(abs(literal) for clause in clauses for literal in clause)
    lines = [f"p cnf {variables} {len(clauses)}", *(" ".join(map(str, [*one, 0])) for one in clauses)]
    return "\n".join(lines) + "\n"


def _three_sat(rng: random.Random) -> Clauses:
    size = rng.randint(90, 125)
    triples = (rng.sample(range(1, size + 1), 3) for _ in range(round(4.5 * size)))
    return [[variable * rng.choice((-1, 1)) for variable in triple] for triple in triples]


def _colouring(rng: random.Random) -> Clauses:
    size, colours = rng.randint(50, 75), 4
    edges = rng.sample(list(itertools.combinations(range(size), 2)), round(4.5 * size))
    clauses = [[node * colours + colour + 1 for colour in range(colours)] for node in range(size)]
    for (a, b), colour in itertools.product(edges, range(1, colours + 1)):
        clauses.append([-(a * colours + colour), -(b * colours + colour)])
    return clauses


def _latin_square(rng: random.Random) -> Clauses:
    """Each cell may hold the symbol of a hidden square, or one of a few others."""
    size = rng.randint(12, 15)
    hidden = rng.sample(range(size), size)
    options = [
        (row, column, symbol)
        for row, column in itertools.product(range(size), repeat=2)
        for symbol in sorted({hidden[(row + column) % size], *rng.sample(range(size), 3)})
    ]
    clauses = []
    for a, b in ((0, 1), (0, 2), (1, 2)):
        groups: dict[tuple[int, int], list[int]] = {}
        for variable, option in enumerate(options, 1):
            groups.setdefault((option[a], option[b]), []).append(variable)
        for group in groups.values():
            clauses += [group, *([-x, -y] for x, y in itertools.combinations(group, 2))]
    return clauses


Row = tuple[dict[int, int], str, int]  # coefficients by column, a sense and the right-hand side


def integer_program(number: int) -> str:
    """A knapsack with several capacities, a set cover or a generalised assignment, in the LP format."""
    rng = random.Random(f"program {number}")
    costs, rows = (_knapsack, _set_cover, _assignment)[number % 3](rng)

    def total(coefficients: dict[int, int]) -> str:
        return "\n ".join(f"{value:+} x{column}" for column, value in coefficients.items())

    lines = ["Minimize", f" cost: {total(dict(enumerate(costs)))}", "Subject To"]
    lines += [f" r{i}: {total(row)} {sense} {side}" for i, (row, sense, side) in enumerate(rows)]
    return "\n".join([*lines, "Binaries", *(f" x{j}" for j in range(len(costs))), "End", ""])


def _knapsack(rng: random.Random) -> tuple[list[int], list[Row]]:
    size = rng.randint(9, 13)
    weights = [[rng.randint(1, 60) for _ in range(size)] for _ in range(3)]
    costs = [-sum(column) // 3 - rng.randint(1, 40) for column in zip(*weights, strict=True)]
    return costs, [(dict(enumerate(row)), "<=", sum(row) // 2) for row in weights]


def _set_cover(rng: random.Random) -> tuple[list[int], list[Row]]:
    size = rng.randint(13, 19)
    rows: list[Row] = [(dict.fromkeys(rng.sample(range(size), 4), 1), ">=", 1) for _ in range(2 * size)]
    return [rng.randint(10, 20) for _ in range(size)], rows


def _assignment(rng: random.Random) -> tuple[list[int], list[Row]]:
    jobs, agents = rng.randint(8, 11), 3
    loads = [rng.randint(5, 25) for _ in range(jobs * agents)]
    rows: list[Row] = [({a * jobs + j: 1 for a in range(agents)}, "=", 1) for j in range(jobs)]
    for agent in range(agents):
        own = {column: loads[column] for column in range(agent * jobs, (agent + 1) * jobs)}
        rows.append((own, "<=", sum(own.values()) // agents))
    return [40 - load + rng.randint(-5, 5) for load in loads], rows


def routing_problem(number: int) -> str:
    """Vehicle routing in VRPLIB's format: spread or clustered customers, half with time windows."""
    rng = random.Random(f"routing {number}")
    size = rng.randint(30, 60)
    centres = [(rng.uniform(100, 900), rng.uniform(100, 900)) for _ in range(5)]
    spread = 70 if number % 4 < 2 else 250
    places = [(500, 500)]
    for x, y in rng.choices(centres, k=size):
        places.append((round(rng.gauss(x, spread)) % 1000, round(rng.gauss(y, spread)) % 1000))
    lines = [f"DIMENSION : {size + 1}", "EDGE_WEIGHT_TYPE : EUC_2D", f"VEHICLES : {size // 2}"]
    lines += [f"CAPACITY : {rng.choice((250, 400, 600))}", "NODE_COORD_SECTION"]
    lines += [f"{node} {x} {y}" for node, (x, y) in enumerate(places, 1)]
    lines += ["DEMAND_SECTION", "1 0", *(f"{node} {rng.randint(1, 100)}" for node in range(2, size + 2))]
    if number % 2:
        opens = [rng.randint(0, 2500) for _ in range(size)]
        lines += ["TIME_WINDOW_SECTION", "1 0 5000"]
        lines += [f"{node} {start} {start + 800}" for node, start in enumerate(opens, 2)]
    return "\n".join([*lines, "DEPOT_SECTION", "1", "-1", "EOF", ""])


def bbob_problem(number: int) -> tuple[int, int, int]:
    """The function, instance and dimension of one of COCO's noiseless problems."""
    return number * 7 % 24 + 1, number + 1, random.Random(f"bbob {number}").randint(2, 5)


def wfg_problem(number: int) -> tuple[int, int, int, int]:
    """A WFG function, with its numbers of objectives, of position variables and of distance variables."""
    shapes = list(itertools.product((2, 3), (2, 4, 6), range(2, 14, 2)))
    random.Random(f"wfg {number % 9}").shuffle(shapes)
    return number % 9 + 1, *shapes[number // 9]
