"""Small instances for the real solvers, and a way to run a preset on one."""

import itertools
import random

from solverbench_worker.reading import presets
from solverbench_worker.records.job import Reading


def formula(variables, clauses):
    draw = random.Random(1)
    rows = (
        [v * draw.choice((1, -1)) for v in draw.sample(range(1, variables + 1), 3)] for _ in range(clauses)
    )
    return f"p cnf {variables} {clauses}\n" + "".join(f"{a} {b} {c} 0\n" for a, b, c in rows)


def knapsack(items, rows, sign=1):
    """An LP file, and a function that finds its optimum by trying everything."""
    draw = random.Random(1)
    weights = [[draw.randint(1, 1000) for _ in range(items)] for _ in range(rows)]
    values = [sum(column) // rows + draw.randint(1, 500) for column in zip(*weights, strict=True)]

    def terms(numbers):
        return "".join(f" {number:+} x{index}\n" for index, number in enumerate(numbers))

    def optimum():
        choices = itertools.product((0, 1), repeat=items)
        fitting = (c for c in choices if all(sum(itertools.compress(w, c)) <= sum(w) // 2 for w in weights))
        return sign * max(sum(itertools.compress(values, choice)) for choice in fitting)

    text = f"{'Maximize' if sign > 0 else 'Minimize'}\n obj: {terms(sign * value for value in values)}Subject To\n"
    text += "".join(f" c{index}: {terms(row)} <= {sum(row) // 2}\n" for index, row in enumerate(weights))
    return text + "Binary\n" + "".join(f" x{index}\n" for index in range(items)) + "End\n", optimum


def set_cover():
    draw = random.Random(1)
    names = [f"x{index}" for index in range(50)]
    rows = "".join(f" c{row}: {' + '.join(draw.sample(names, 4))} >= 1\n" for row in range(110))
    return f"Minimize\n obj: {' + '.join(names)}\nSubject To\n{rows}Binary\n {' '.join(names)}\nEnd\n"


def mps(sense="", row="LIM", column="X", bound_set="RHS"):
    """In the fixed layout: 3x with x from 1 to 3, so the minimum is 3 and the maximum 9."""
    lines = ["NAME          M", *sense.splitlines(), "ROWS", " N  COST", f" L  {row}", "COLUMNS"]
    lines.append(f"    {column:<8}  COST      {3:>12}   {row:<8}  {1:>12}")
    lines += ["RHS", f"    {bound_set:<8}  {row:<8}  {3:>12}"]
    lines += ["BOUNDS", f" LO BND       {column:<8}  {1:>12}", "ENDATA"]
    return "\n".join(lines) + "\n"


def run(
    bench, name, content, sense=None, *, suffix=".lp", params=None, required=(), validator=None, **options
):
    """The execution and the result. Without content, the instance is missing."""
    preset = presets.get(name)
    instance = bench.folder / f"an instance{'.cnf' if 'SAT' in preset.solved else suffix}"
    if content is not None:
        instance.write_bytes(content if isinstance(content, bytes) else content.encode())
    options |= {
        "instance": instance,
        "reading": Reading(sense, preset=name, required=required),
        "switches": tuple(word for pair in (params or {}).items() for word in preset.switch(*pair)),
    }
    program = bench.command(*options.pop("command", preset.command))
    execution, result = bench.run(program, **options)
    if validator:
        result = bench.slot.validate(validator, bench.job(program, **options), execution, result)
    return execution, result


def solve(*arguments, **options):
    return run(*arguments, **options)[1]
