"""Write CVRP instances in CVRPLIB's format to instances/, and their features to features.csv."""

import random
from pathlib import Path

SIZES = (100, 150, 200, 250)
LAYOUTS = ("uniform", "clustered", "mixed")
SIDE = 1000
CAPACITY = 500


def customer(layout: str, centres: list[tuple[int, int]], draw: random.Random) -> tuple[int, int]:
    if layout == "uniform" or (layout == "mixed" and draw.random() < 0.5):
        return draw.randrange(SIDE), draw.randrange(SIDE)
    x, y = draw.choice(centres)
    return abs(round(draw.gauss(x, 60))), abs(round(draw.gauss(y, 60)))


def instance(name: str, n: int, layout: str) -> str:
    draw = random.Random(name)
    centres = [(draw.randrange(SIDE), draw.randrange(SIDE)) for _ in range(6)]
    places = [(SIDE // 2, SIDE // 2), *(customer(layout, centres, draw) for _ in range(n))]
    demands = [0, *(draw.randint(1, 100) for _ in range(n))]
    lines = [f"NAME : {name}", "TYPE : CVRP", f"DIMENSION : {n + 1}", "EDGE_WEIGHT_TYPE : EUC_2D"]
    lines += [f"CAPACITY : {CAPACITY}", "NODE_COORD_SECTION"]
    lines += [f"{node} {x} {y}" for node, (x, y) in enumerate(places, start=1)]
    lines += ["DEMAND_SECTION", *(f"{node} {demand}" for node, demand in enumerate(demands, start=1))]
    return "\n".join([*lines, "DEPOT_SECTION", "1", "-1", "EOF", ""])


def main(folder: Path = Path(__file__).parent, sizes: tuple[int, ...] = SIZES) -> None:
    (folder / "instances").mkdir(exist_ok=True)
    rows = ["instance,n,layout"]
    for n in sizes:
        for layout in LAYOUTS:
            name = f"{layout}-{n}"
            (folder / "instances" / f"{name}.vrp").write_text(instance(name, n, layout))
            rows.append(f"{name},{n},{layout}")
    (folder / "features.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
