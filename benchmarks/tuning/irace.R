# irace with its default settings, for peers.py, which answers each run on standard input.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(irace))
answers <- file("stdin", "r")

say <- function(kind, configuration, ...) {
  values <- Filter(Negate(is.na), as.list(configuration))
  cat("@", kind, ..., paste0(names(values), "=", values), "\n")
  flush(stdout())
}

scenario <- eval(parse(text = arguments[2]))
scenario$parameters <- readParameters(arguments[1])
scenario$logFile <- ""
scenario$targetRunner <- function(experiment, scenario) {
  bound <- if (is.null(experiment$bound) || is.na(experiment$bound)) Inf else experiment$bound
  say("run", experiment$configuration, experiment$instance, experiment$seed, bound)
  answer <- scan(answers, nmax = 2L, nlines = 1L, quiet = TRUE)
  list(cost = answer[1], time = answer[2])
}

# On a large space irace refuses a small budget. It then gets the least that it asks for.
elites <- tryCatch(irace(scenario), error = function(refusal) {
  least <- regmatches(conditionMessage(refusal), regexec("'maxExperiments' of at least '([0-9]+)'", conditionMessage(refusal)))[[1]]
  if (length(least) == 0) stop(refusal)
  scenario$maxExperiments <- as.integer(least[2])
  irace(scenario)
})
say("best", removeConfigurationsMetaData(elites[1L, , drop = FALSE]))
