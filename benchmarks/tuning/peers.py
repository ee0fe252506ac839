"""irace and SMAC3 at their default settings. Each is given the default configuration, and returns its winner."""

import logging
import re
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import joblib
from target import PAR, TUNING_INSTANCES, Params, Target

from solverbench_analysis.spaces.parameter import Parameter


def irace(target: Target, seed: int, runs: int = 0, seconds: float = 0, capping: bool = False) -> Params:
    """The budget is in runs, or in the target's own measure of time. `Rscript` must be on PATH."""
    space = target.space
    names = {f"p{i}": name for i, name in enumerate(space.names)}  # irace allows no hyphen

    def configuration(words: list[str]) -> Params:
        return space.configuration(
            {names[key]: value for key, value in (w.split("=") for w in words)}, "irace"
        )

    with tempfile.TemporaryDirectory() as folder:
        parameters, starts = Path(folder, "parameters.txt"), Path(folder, "starts.txt")
        parameters.write_text("".join(_irace_line(one, space.names) for one in space.parameters))
        scenario = {
            "instances": f"0:{TUNING_INSTANCES - 1}",
            "seed": seed,
            "testType": '"t-test"' if target.cutoff else '"F-test"',
            "capping": int(capping),
        }
        scenario |= {"maxExperiments": runs} if runs else {"maxTime": seconds}
        scenario |= {"boundMax": target.cutoff, "boundPar": PAR} if capping else {}
        if default := space.default:
            values = (f'"{default[name]}"' if name in default else "NA" for name in space.names)
            starts.write_text(f"{' '.join(names)}\n{' '.join(values)}\n")
            scenario["configurationsFile"] = f'"{starts}"'
        settings = f"list({', '.join(f'{key} = {value}' for key, value in scenario.items())})"
        command = ["Rscript", str(Path(__file__).with_name("irace.R")), str(parameters), settings]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout:
                match line.partition("@ ")[2].split():
                    case ["run", instance, run_seed, bound, *words]:
                        cost = target.run(configuration(words), int(instance), int(run_seed) % 10**9)
                        time = min(cost, float(bound), target.cutoff) if target.cutoff else 1
                        # With capping, irace itself charges for timeouts.
                        print(time if capping else cost, time, file=process.stdin, flush=True)
                    case ["best", *words]:
                        return configuration(words)
    raise RuntimeError("irace named no winner")


def _condition(parameter: Parameter) -> tuple[str, str, str]:
    """The parent, the operator and the value. The targets have no other kind of condition."""
    return re.fullmatch(r'(\w+) (==|!=) "(\w+)"', parameter.condition.text).groups()


def _irace_line(parameter: Parameter, names: list[str]) -> str:
    kind = parameter.kind[0] + (",log" if parameter.log else "")
    values = ", ".join(f"{value:f}" if parameter.numeric else f'"{value}"' for value in parameter.domain)
    line = f'p{names.index(parameter.name)} "" {kind} ({values})'
    if parameter.condition:
        parent, operator, value = _condition(parameter)
        line += f' | p{names.index(parent)} {operator} "{value}"'
    return line + "\n"


def smac(target: Target, seed: int, runs: int) -> Params:
    """Its facade for algorithm configuration.

    Its forest cannot tell instances apart without features, which the other tuners do not get. So it is told each
    cost less the default's on that instance, from runs that it gets free. That leaves the best mean where it was.
    """
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.runhistory import TrialValue

    def configuration(chosen: Any) -> Params:
        values = {name: value.item() if hasattr(value, "item") else value for name, value in chosen.items()}
        return target.space.configuration(values, "SMAC")

    logging.disable(logging.WARNING)
    space = _config_space(target, seed)
    default = configuration(space.get_default_configuration())
    levels = [target.run(default, instance, 0) for instance in range(TUNING_INSTANCES)]
    one_core = joblib.parallel_config("sequential")  # which changes no decision
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"), one_core:
        scenario = Scenario(
            space,
            n_trials=runs,
            instances=[str(instance) for instance in range(TUNING_INSTANCES)],
            seed=seed,
            output_directory=Path(folder),
        )
        forest = AlgorithmConfigurationFacade.get_model(scenario)
        forest._rf_opts["max_leaf_nodes"] = (
            2 * runs
        )  # never reached; the default's million take time to allocate
        facade = AlgorithmConfigurationFacade(
            scenario,
            lambda config, instance, seed: 0.0,
            model=forest,
            intensifier=_intensifier(scenario),
            logging_level=False,
            overwrite=True,
        )
        for _ in range(runs):
            trial = facade.ask()
            cost = target.run(configuration(trial.config), int(trial.instance), trial.seed % 10**9)
            facade.tell(trial, TrialValue(cost - levels[int(trial.instance)]), save=False)
        return configuration(facade.intensifier.get_incumbent())


def _intensifier(scenario: Any) -> Any:
    """The facade's own, with one quadratic search through a list done by a set. The decisions are the same."""
    from smac.intensifier import Intensifier

    class Quicker(Intensifier):
        def _get_next_trials(self, config: Any, *, from_keys: Any = None, **options: Any) -> Any:
            every = self.get_instance_seed_keys_of_interest()
            if from_keys is not None:
                wanted = {key.get_instance_seed_key() for key in from_keys}
                self._instance_seed_keys = [key for key in every if key in wanted]
            trials = super()._get_next_trials(config, **options)
            self._instance_seed_keys = every
            return trials

    return Quicker(scenario, max_config_calls=2000, max_incumbents=10)


def _config_space(target: Target, seed: int) -> Any:
    import ConfigSpace as cs

    space = cs.ConfigurationSpace(seed=seed)
    for one in target.space.parameters:
        if one.numeric:
            kind = cs.Integer if one.kind == "integer" else cs.Float
            space.add(kind(one.name, one.domain, default=one.default, log=one.log))
        else:
            space.add(
                cs.Categorical(one.name, one.domain, default=one.default, ordered=one.kind == "ordinal")
            )
    for one in target.space.parameters:
        if one.condition:
            parent, operator, value = _condition(one)
            kind = cs.EqualsCondition if operator == "==" else cs.NotEqualsCondition
            space.add(kind(space[one.name], space[parent], value))
    return space
