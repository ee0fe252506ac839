"""The keys of a campaign file, with their types and defaults. The JSON Schema is made from these."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from solverbench.campaign.file import quantities
from solverbench.campaign.file.formulas import Formula
from solverbench.campaign.file.needs import amounts
from solverbench_analysis.study.answers import Answer, meaning

MAX_SEED = 2**31 - 1
MAX_SEEDS = 1_000_000
MAX_COMPANIONS = 15  # the tracer has room for the paths of that many
LEAST_MEMORY = 1_000_000


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _lowered(value: object) -> object:
    return value.strip().lower().replace("imise", "imize") if isinstance(value, str) else value


class CountedSeeds(list[int]):
    """The numbers from 1 to a count, for which each instance gets seeds of its own."""


def _seeds(value: object, as_list: ValidatorFunctionWrapHandler) -> object:
    if isinstance(value, int) and not isinstance(value, bool):
        if not 1 <= value <= MAX_SEEDS:
            raise ValueError(f"{value} is not a number of seeds from 1 to {MAX_SEEDS:,}")
        return CountedSeeds(range(1, value + 1))
    if not isinstance(value, list):
        raise ValueError(f"{quantities.shown(value)} is neither a count like 5 nor a list like [3, 7]")
    return as_list(value)


def _distinct(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("the list is empty; give at least one value")
    seen = set()
    for value in values:
        if (text := str(value).lower() if isinstance(value, bool) else str(value)) in seen:
            raise ValueError(f"{quantities.shown(value)} is listed twice")
        seen.add(text)
    return values


def _name(text: str) -> str:
    if not text or text != text.strip() or len(text) > 200 or not text.isprintable():
        raise ValueError(f"{text!r} is not a name; use 1 to 200 printable characters with no outer spaces")
    return text


def _memory(amount: int) -> int:
    if amount < LEAST_MEMORY:
        raise ValueError(f'{amount} bytes is too little for any program; give a unit, as in "{amount}MB"')
    return amount


def _answer(text: str) -> str:
    if (known := meaning(text)) is None:
        raise ValueError(f"{quantities.shown(text)} is not one of {', '.join(Answer)}")
    return known.value


def _instance_source(value: object) -> object:
    return value if isinstance(value, dict) else {"globs": _listed(value)}


Name = Annotated[str, AfterValidator(_name)]
Duration = Annotated[float, BeforeValidator(quantities.duration, json_schema_input_type=float | str)]
Size = Annotated[int, BeforeValidator(quantities.size, json_schema_input_type=int | str)]
Texts = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Patterns = Annotated[list[Name], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
Sense = Annotated[Literal["minimize", "maximize"], BeforeValidator(_lowered)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Whole = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)
Count = Annotated[int, Field(ge=1, lt=2**62), Whole]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class InstanceSource(Section):
    globs: Texts = []
    """Files, relative to the campaign file."""
    list: str | None = None
    """A file that names one instance on each line."""
    dir: str | None = None
    """The folder that the list's names are relative to; by default the list's own."""


Source = Annotated[
    InstanceSource, BeforeValidator(_instance_source, json_schema_input_type=str | list[str] | InstanceSource)
]


Vector = list[float]
Front = str | list[Vector]


def _senses(value: object) -> object:
    if isinstance(value, int) and not 2 <= value <= 30:
        raise ValueError(f"{quantities.shown(value)} is not a number of objectives from 2 to 30")
    return ["minimize"] * value if isinstance(value, int) else value


class ReferenceFrontSection(Section):
    """What fronts are measured against. Each is for every task, or a table by task."""

    front: Front | dict[str, Front] | None = None
    """The reference: a .csv or .npy file, "module:function", an array of points, or "union" of the runs."""
    ideal: Vector | dict[str, Vector] | None = None
    """By default the best of each objective on the reference front."""
    nadir: Vector | dict[str, Vector] | None = None
    """By default the worst."""
    reference_point: Vector | dict[str, Vector] | None = None
    """Of the hypervolume; by default a tenth of the range past the nadir."""


ProblemValues = Annotated[
    list[Any],
    BeforeValidator(_listed, json_schema_input_type=str | int | list[Any]),
    AfterValidator(_distinct),
]


class ProblemSection(ReferenceFrontSection):
    library: Texts = []
    """Such as "pymoo:zdt1" or "ioh:bbob"."""
    python: str | None = None
    """module:factory, which returns a task or a list of them."""
    files: Texts = []
    """Globs of further files that the factory needs."""
    params: dict[str, Any] = {}
    grid: dict[str, ProblemValues] = {}
    """Each combination of these arguments is a problem. The suites of COCO and ioh take ranges, like "1-24"."""
    phase: Annotated[Literal["tuning", "test"], BeforeValidator(_lowered)] = "test"
    precision: Annotated[float, Field(ge=0)] = 1e-8
    """The target lies this far from the optimum."""
    probe: bool = True
    """Evaluate a few points beforehand, to check the shapes."""
    similarity: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    """Points evaluated beforehand, to correlate the tasks: by default 2,000 for a library's problem, else none."""


class PopulationsSection(Section):
    frames: Annotated[int, Field(ge=2, le=500)] = 40
    """Populations stored for each run and task, at even steps through the budget."""
    points: Annotated[int, Field(ge=1, le=2000)] = 200
    """A larger one is thinned to this."""


class InstancesSection(ReferenceFrontSection):
    objectives: Annotated[
        Annotated[list[Sense], Field(min_length=2)] | None,
        BeforeValidator(_senses, json_schema_input_type=int | list[Sense] | None),
    ] = None
    """Their number, or the sense of each, where a solution is a front."""
    tuning: Source | None = None
    """The instances that races see."""
    test: Source | None = None
    """The untouched instances of the confirmation."""
    best_known: str | None = None
    """A table of instance and best-known objective."""
    targets: str | None = None
    """A table of instance and target objective; by default the best known."""
    features: str | None = None
    """A table with one row for each instance, whose columns are placeholders, arguments and names in limits."""
    companions: Annotated[
        dict[str, Annotated[Texts, AfterValidator(_distinct)]], Field(alias="with", max_length=MAX_COMPANIONS)
    ] = {}
    """Further files of each instance, such as { domain = "{dir}/domain.pddl" }, which gives {domain}."""
    decompress: bool | None = None
    """Unpack .gz, .xz, .bz2 and .zst files before the runs, as is done unless 0.1.0 stored the campaign."""
    max_unpacked: Size = 10_000_000_000
    """The most that one of them may hold."""
    shared: bool = False
    """Workers read the instances at this same path, checked by hash, instead of receiving them."""


def _or_formula(plain: Any, units: Mapping[str, float], written: Any) -> PlainValidator:
    """A value of the type `plain`, or else the text of an expression."""

    def validate(value: object) -> object:
        try:
            return TypeAdapter(plain).validate_python(value, strict=True)
        except ValidationError as error:
            if not isinstance(value, str) or quantities.QUANTITY.fullmatch(value.lower().lstrip("+-")):
                raise
            cause = (
                error.errors()[0]
                .get("ctx", {})
                .get("error", f"{quantities.shown(value)} is not a whole number")
            )
        try:
            Formula(value, units)
        except ValueError as error:
            raise ValueError(f"{cause}; {error}") from None
        return value

    return PlainValidator(validate, json_schema_input_type=written)


TimeLimit = Annotated[float | str, _or_formula(Duration, quantities.SECONDS, float | str)]
EvaluationLimit = Annotated[int | str, _or_formula(Count, {}, Count | str)]
MemoryLimit = Annotated[
    int | str, _or_formula(Annotated[Size, AfterValidator(_memory)], quantities.BYTES, int | str)
]


class LimitsSection(Section):
    time: TimeLimit | None = None
    """Wall time of one run. Like cpu_time, evaluations and memory, it may be an expression such as "0.24 * n"."""
    cpu_time: TimeLimit | None = None
    """CPU time of one run's whole process tree."""
    evaluations: EvaluationLimit | None = None
    pooled: Annotated[bool | None, AfterValidator(lambda value: value or None)] = None
    """The tasks of a problem share the evaluations, in place of having that many each."""
    memory: MemoryLimit | None = None
    threads: Count = 1
    """Physical cores for each run."""
    output: Annotated[Size, Field(le=256_000_000)] = 64_000_000
    grace: Duration = 1.0
    """Between the request to stop and the kill."""
    stop_at_target: bool = False


class ProgramSection(Section):
    command: str | list[str] | None = None
    """Split into words once, and never given to a shell."""
    python: str | None = None
    """module:function, beside the campaign file or installed."""
    files: Texts = []
    """Globs of further files that belong to the program."""
    programs: Texts = []
    """Further installed programs that it calls, to be hashed and checked on each worker."""
    requires: Texts = []
    """Python packages, such as "pyvrp==0.9.1", or wheels. Each worker makes an environment of them."""
    interpreter: str | None = None
    """A Python of your own, which needs no solverbench. With `requires`, the environment is made from it."""
    container: str | None = None
    """An Apptainer image, in which the command runs."""
    stdin: str | None = None
    """A file for the command's standard input, such as "{instance}"."""
    env: dict[str, str] = {}
    inherit_env: Texts = []
    """Variables passed on from the worker's environment. Their values are stored nowhere."""
    observe: bool | None = None
    """Record the files that its runs read; by default as the campaign says."""
    ignore: Patterns = []
    """Further files, folders, globs or $VARIABLES whose changes run nothing again."""


def _exception_names(names: list[str]) -> list[str]:
    for name in names:
        if not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f'{quantities.shown(name)} is not the name of an exception, like "KeyError"')
    return names


class ValidatorSection(ProgramSection):
    rejects: Annotated[Texts, AfterValidator(_exception_names)] = []
    """Exceptions that mean a wrong solution, besides ValueError and AssertionError."""


class SourceSection(Section):
    git: str
    """A folder in a git repository, or a URL."""
    rev: str | None = None
    """A revision, or a range such as "v1..v2". By default the working tree."""


class AlgorithmSection(ProgramSection):
    source: SourceSection | None = None
    """Where the program's source is. {build} is then its checkout."""
    build: str | None = None
    """A shell script, run once in the checkout."""
    build_time: Duration = 1800.0
    """The longest that the script may take."""
    library: str | None = None
    """An algorithm for function problems, such as "pymoo:nsga2"."""
    preset: str | None = None
    threads: (
        Annotated[
            list[Count],
            BeforeValidator(_listed, json_schema_input_type=int | list[int]),
            AfterValidator(_distinct),
        ]
        | None
    ) = None
    """In place of limits.threads. Several counts make a thread study, with an algorithm NAME@2t for each."""
    needs: Annotated[dict[str, int], BeforeValidator(amounts)] = {}
    """What each run holds for itself, such as { gpu = 1, gurobi = 1 }."""
    params: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], AfterValidator(_distinct)]] = {}
    space: str | dict[str, Any] | None = None
    """A parameter file in irace's format, or a table."""
    start: str | list[dict[str, Any]] | None = None
    """Configurations that the tuner begins with."""
    compare_default: bool = False
    """Confirm the default configuration beside the tuned one."""
    parse: dict[str, str] = {}
    answers: dict[str, Annotated[str, AfterValidator(_answer)]] | None = None
    """What the solver's own answers mean, such as { "no plan" = "INFEASIBLE" }."""
    ok_exit_codes: (
        Annotated[list[int], BeforeValidator(_listed, json_schema_input_type=int | list[int])] | None
    ) = None


class RaceSection(Section):
    metric: str | None = None
    """What the race compares; by default the analysis's metric, with its direction and `anytime`."""
    direction: Sense | None = None
    anytime: bool | None = None
    budget: Count | None = None
    """Runs for each algorithm that is tuned."""
    cpu_budget: Duration | None = None
    test: Annotated[Literal["friedman", "t", "safe"], BeforeValidator(_lowered)] | None = None
    first_test: Annotated[int, Field(ge=2)] = 5
    alpha: Probability = 0.05
    scope: Literal["algorithm", "all"] = "algorithm"
    finalists: Count | None = None
    """Variants that each race passes on: by default 1, or 2 across algorithms."""
    round_size: Annotated[int, Field(ge=2)] | None = None
    """New configurations in each round of a tuner."""
    look_ahead: bool = True
    capping: bool = False
    """Stop runs that are far slower than the leader's."""
    slack: Annotated[float, Field(gt=0)] = 2.0
    """With capping: how far a grid's variant may fall behind the leader, in standard deviations."""
    more_seeds: bool = True
    """A tuner may go on to seeds beyond the declared ones. Turn it off for a solver that ignores its seed."""


class AnalysisSection(Section):
    metric: str = "objective"
    direction: Sense | None = None
    control: str | None = None
    anytime: bool | None = None
    """Whether a run that was stopped at a limit scores the value that it had, or has failed."""
    common_scale: bool | None = None
    """The tasks of a multitask problem are on one scale, so that their values can be averaged."""
    over_seeds: Annotated[Literal["mean", "median", "best"], BeforeValidator(_lowered)] = "mean"
    alpha: Probability = 0.05
    alternative: Literal["two-sided", "better", "worse"] = "two-sided"
    relevant: Annotated[float, Field(ge=0)] | None = None
    mode: Literal["confirmatory", "exploratory"] = "confirmatory"
    sequential: bool | None = None
    """End the confirmation at a planned look once every declared comparison is settled."""
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 1e-9
    par: Annotated[float, Field(ge=1)] = 10
    shift: Annotated[float, Field(gt=0)] | None = None
    """Of the shifted geometric mean, in seconds."""
    at_time: Duration | None = None
    at_evaluations: Count | None = None
    normalise: bool = True
    """An indicator sees each objective on the scale from its ideal to its nadir."""
    points: Annotated[Literal["archive", "population"], BeforeValidator(_lowered)] | None = None
    """What an indicator measures: all that a run evaluated (the default), or the population that it held."""
    target_gap: Annotated[float, Field(ge=0)] = 0
    """Targets lie this many percent from the best known."""


class ReportSection(Section):
    order: list[str] = []
    names: dict[str, str] = {}
    single_task: str | dict[str, str] | None = None
    """The algorithm that solves each task alone, against which transfer is measured; or one for each algorithm."""
    marks: Literal["instance", "table"] = "instance"
    measures: list[str] = []
    """Built-in metrics, or measures that the solvers report, to describe side by side. None of them is tested."""


class HardwareSection(Section):
    classes: Patterns
    """The hardware classes that share the instances on a cluster, or "any"."""
    wait: Duration = 900
    """How long unfinished instances wait for a class that has no worker, before they start afresh on another."""


class CampaignFile(Section):
    name: Name | None = None
    """By default the name of the file."""
    claim: str | None = None
    objective: Sense | None = None
    seeds: Annotated[
        list[Seed], WrapValidator(_seeds, json_schema_input_type=int | list[int]), AfterValidator(_distinct)
    ] = Field(default=1, validate_default=True)
    """A count gives each instance seeds of its own. A list is passed as it is."""
    seed: Seed = 0
    """The campaign's own: run order, race order and resampling."""
    stop_early: bool = True
    """Stop when an algorithm has no sound run."""
    observe: bool = True
    """Record the files that each run reads, and reuse it only while they are unchanged."""
    ignore: Patterns = []
    """Files, folders, globs or $VARIABLES whose changes run nothing again."""
    instances: InstancesSection = InstancesSection()
    problems: dict[Name, ProblemSection] = {}
    populations: PopulationsSection | None = None
    """Store populations with their points, for `solverbench animate`."""
    limits: LimitsSection = LimitsSection()
    hardware: HardwareSection | None = None
    algorithms: dict[Name, AlgorithmSection] = Field(min_length=1)
    validator: ValidatorSection | None = None
    race: RaceSection | None = None
    analysis: AnalysisSection = AnalysisSection()
    report: ReportSection = ReportSection()


def json_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | CampaignFile.model_json_schema() | {"title": "A solverbench campaign"}
