"""BBOB's functions under IOHexperimenter's names, in their groups."""

_GROUPS = {
    "separable": ("Sphere", "Ellipsoid", "Rastrigin", "BuecheRastrigin", "LinearSlope"),
    "moderate": ("AttractiveSector", "StepEllipsoid", "Rosenbrock", "RosenbrockRotated"),
    "ill-conditioned": ("EllipsoidRotated", "Discus", "BentCigar", "SharpRidge", "DifferentPowers"),
    "multimodal": ("RastriginRotated", "Weierstrass", "Schaffers10", "Schaffers1000", "GriewankRosenbrock"),
    "weakly structured": ("Schwefel", "Gallagher101", "Gallagher21", "Katsuura", "LunacekBiRastrigin"),
}
_IN_ORDER = [(name, group) for group, names in _GROUPS.items() for name in names]

# A log's function, such as "f8_Rosenbrock" -> its features. Logs seldom name their suite.
FEATURES = {
    f"f{number}_{name}": {"function": f"f{number}", "group": group}
    for number, (name, group) in enumerate(_IN_ORDER, 1)
}
