"""The settings of an irace scenario: those that a campaign can express, and why not the others."""

from typing import Any

# setting -> irace's default
DEFAULTS: dict[str, Any] = {
    "parameterFile": "./parameters.txt",
    "configurationsFile": "",
    "forbiddenFile": "",
    "digits": 4.0,
    "trainInstancesDir": "",
    "trainInstancesFile": "",
    "testInstancesDir": "",
    "testInstancesFile": "",
    "execDir": "./",
    "targetRunner": "./target-runner",
    "targetRunnerLauncher": "",
    "targetCmdline": "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}",
    "targetRunnerTimeout": 0.0,
    "maxExperiments": 0.0,
    "minExperiments": 0.0,
    "maxTime": 0.0,
    "boundMax": 0.0,
    "capping": -1.0,  # unset: on if there are maxTime and boundMax
    "testType": "",
    "firstTest": 5.0,
    "confidence": 0.95,
    "testNbElites": 1.0,
    "deterministic": 0.0,
    "seed": 0.0,
}

_SLOTS = "use `run --slots N`, or a cluster with `serve` and `worker`"
_TUNER = "the tuner sizes its own rounds and proposes from a model"
_CAPPING = "capping follows other rules here"
_STORE = "every run is stored, and the same command resumes"

# setting -> the value at which there is nothing to say, and what to say otherwise
NOT_CARRIED: dict[str, tuple[Any, str]] = {
    "targetEvaluator": (None, "the runner itself must print the cost; make it call the evaluator"),
    "targetRunnerRetries": (0, "a runner that fails ranks last on that instance, and tuning goes on"),
    "targetRunnerData": (None, "it serves runners written in R"),
    "aclib": (0, "the runner is called with irace's own arguments; edit algorithms.target.command"),
    "sampleInstances": (1, "instances are always shuffled, by the campaign's seed"),
    "blockSize": (1, "a block is one instance"),
    "eachTest": (1, "after the first test there is one after every block"),
    "testIterationElites": (0, "only the finalists run on the test instances"),
    "boundPar": (1, "the cost is taken as printed, so the runner must add the penalty"),
    "logFile": (None, _STORE),
    "recoveryFile": (None, _STORE),
    "debugLevel": (0, "`solverbench logs` shows each run's command and output"),
    "quiet": (0, "progress goes to stderr"),
    "loadBalancing": (1, _SLOTS),
    **dict.fromkeys(("parallel", "mpi", "batchmode", "targetRunnerParallel"), (0, _SLOTS)),
    **dict.fromkeys(("softRestart", "elitist", "elitistNewInstances", "postselection"), (1, _TUNER)),
    **dict.fromkeys(("nbIterations", "nbExperimentsPerIteration", "minNbSurvival"), (0, _TUNER)),
    **dict.fromkeys(("softRestartThreshold", "elitistLimit", "mu", "budgetEstimation"), (None, _TUNER)),
    "nbConfigurations": (0, "race.round_size is its nearest relative"),
    **dict.fromkeys(("cappingType", "cappingAfterFirstTest", "boundType", "boundDigits"), (None, _CAPPING)),
    **dict.fromkeys(("boundAsTimeout", "minMeasurableTime"), (None, _CAPPING)),
    **dict.fromkeys(("instances", "testInstances"), (None, "list the instances in a file")),
    **dict.fromkeys(("parameters", "initConfigurations", "repairConfiguration"), (None, "it needs R")),
}
