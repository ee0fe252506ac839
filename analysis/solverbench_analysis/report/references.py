"""The papers behind the methods, for the page and for BibTeX."""

from collections.abc import Iterable
from typing import NamedTuple

from solverbench_analysis.report.formats.latex import escape
from solverbench_analysis.wording import listing


class Reference(NamedTuple):
    authors: tuple[str, ...]
    year: int
    title: str
    venue: str
    volume: int | None  # None for proceedings
    pages: str

    @property
    def short(self) -> str:
        names = [author.split(",")[0] for author in self.authors]
        return f"{listing(names) if len(names) < 3 else f'{names[0]} et al.'}, {self.year}"

    @property
    def text(self) -> str:
        place = f"{self.venue} {self.volume}" if self.volume else self.venue
        return f"{listing(list(self.authors))} ({self.year}). {self.title}. {place}, {self.pages.replace('-', '–')}."


_JASA = "Journal of the American Statistical Association"
_ANNALS = "Annals of Mathematical Statistics"
_JMLR = "Journal of Machine Learning Research"
REFERENCES = {
    "benavoli2017": Reference(
        ("Benavoli, A.", "Corani, G.", "Demšar, J.", "Zaffalon, M."),
        2017,
        "Time for a change: a tutorial for comparing multiple classifiers through Bayesian analysis",
        _JMLR,
        18,
        "1-36",
    ),
    "birattari2002": Reference(
        ("Birattari, M.", "Stützle, T.", "Paquete, L.", "Varrentrapp, K."),
        2002,
        "A racing algorithm for configuring metaheuristics",
        "Proceedings of GECCO",
        None,
        "11-18",
    ),
    "demsar2006": Reference(
        ("Demšar, J.",),
        2006,
        "Statistical comparisons of classifiers over multiple data sets",
        _JMLR,
        7,
        "1-30",
    ),
    "dolan2002": Reference(
        ("Dolan, E. D.", "Moré, J. J."),
        2002,
        "Benchmarking optimization software with performance profiles",
        "Mathematical Programming",
        91,
        "201-213",
    ),
    "friedman1937": Reference(
        ("Friedman, M.",),
        1937,
        "The use of ranks to avoid the assumption of normality implicit in the analysis of variance",
        _JASA,
        32,
        "675-701",
    ),
    "hodges1963": Reference(
        ("Hodges, J. L.", "Lehmann, E. L."),
        1963,
        "Estimates of location based on rank tests",
        _ANNALS,
        34,
        "598-611",
    ),
    "holm1979": Reference(
        ("Holm, S.",),
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
        6,
        "65-70",
    ),
    "iman1980": Reference(
        ("Iman, R. L.", "Davenport, J. M."),
        1980,
        "Approximations of the critical region of the Friedman statistic",
        "Communications in Statistics - Theory and Methods",
        9,
        "571-595",
    ),
    "kaplan1958": Reference(
        ("Kaplan, E. L.", "Meier, P."),
        1958,
        "Nonparametric estimation from incomplete observations",
        _JASA,
        53,
        "457-481",
    ),
    "mann1947": Reference(
        ("Mann, H. B.", "Whitney, D. R."),
        1947,
        "On a test of whether one of two random variables is stochastically larger than the other",
        _ANNALS,
        18,
        "50-60",
    ),
    "hansen2021": Reference(
        ("Hansen, N.", "Auger, A.", "Ros, R.", "Mersmann, O.", "Tušar, T.", "Brockhoff, D."),
        2021,
        "COCO: a platform for comparing continuous optimizers in a black-box setting",
        "Optimization Methods and Software",
        36,
        "114-144",
    ),
    "more2009": Reference(
        ("Moré, J. J.", "Wild, S. M."),
        2009,
        "Benchmarking derivative-free optimization algorithms",
        "SIAM Journal on Optimization",
        20,
        "172-191",
    ),
    "pratt1959": Reference(
        ("Pratt, J. W.",),
        1959,
        "Remarks on zeros and ties in the Wilcoxon signed rank procedures",
        _JASA,
        54,
        "655-667",
    ),
    "wilcoxon1945": Reference(
        ("Wilcoxon, F.",),
        1945,
        "Individual comparisons by ranking methods",
        "Biometrics Bulletin",
        1,
        "80-83",
    ),
}


def cite(*keys: str) -> str:
    return f"({'; '.join(REFERENCES[key].short for key in keys)})"


def cited(texts: Iterable[str]) -> list[str]:
    """The keys of the references that the texts cite."""
    whole = " ".join(texts)
    return [key for key, reference in REFERENCES.items() if reference.short in whole]


def bibtex(keys: Iterable[str]) -> str:
    entries = []
    for key in keys:
        r = REFERENCES[key]
        fields = {
            "author": escape(" and ".join(r.authors)),
            "title": f"{{{escape(r.title)}}}",
            "journal" if r.volume else "booktitle": r.venue,
            "volume": r.volume,
            "pages": r.pages.replace("-", "--"),
            "year": r.year,
        }
        body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entries.append(f"@{'article' if r.volume else 'inproceedings'}{{{key},\n{body}}}\n")
    return "\n".join(entries)
