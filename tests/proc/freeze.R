# Writes frozen.json: generated data, and what R's pROC makes of it. Run it in this folder:
#     Rscript freeze.R
suppressMessages(library(pROC))
set.seed(1)

# Three correlated models of unequal skill. Whole-number scores survive JSON unchanged.
generate <- function(positives, negatives, as_whole_numbers) {
  y <- sample(rep(c(1, 0), c(positives, negatives)))
  shared <- rnorm(length(y))
  model <- function(skill) as_whole_numbers(skill * y + shared + rnorm(length(y)))
  list(y = y, scores = list(a = model(2.2), b = model(1.4), c = model(0.7)))
}

# pROC's ranges run from 1 down, over specificity (1 - fpr) or sensitivity (tpr).
partial <- function(curve, axis, low, high) {
  area <- function(correct) as.numeric(suppressWarnings(auc(
    curve,
    partial.auc = if (axis == "fpr") 1 - c(low, high) else c(high, low),
    partial.auc.focus = if (axis == "fpr") "specificity" else "sensitivity",
    partial.auc.correct = correct, allow.invalid.partial.auc.correct = TRUE
  )))
  list(axis = axis, range = c(low, high), raw = area(FALSE), standardized = area(TRUE))
}

describe <- function(curve) list(
  auc = as.numeric(auc(curve)),
  variance = var(curve, method = "delong"),
  interval_95 = ci.auc(curve, method = "delong")[c(1, 3)],
  interval_80 = ci.auc(curve, method = "delong", conf.level = 0.8)[c(1, 3)],
  partial = list(
    partial(curve, "fpr", 0, 0.1), partial(curve, "fpr", 0.13, 0.57),
    partial(curve, "tpr", 0.9, 1), partial(curve, "tpr", 0.31, 0.77)
  )
)

analyse <- function(data) {
  curves <- lapply(data$scores, function(s) roc(data$y, s, levels = c(0, 1), direction = "<"))
  pairs <- combn(names(curves), 2, simplify = FALSE)
  tests <- lapply(pairs, function(pair) {
    roc.test(curves[[pair[1]]], curves[[pair[2]]], method = "delong", paired = TRUE)
  })
  holm <- p.adjust(sapply(tests, function(test) test$p.value), method = "holm")
  paired <- Map(function(pair, test, adjusted) list(
    models = pair, z = unname(test$statistic), p_value = test$p.value, holm = adjusted,
    interval_95 = as.numeric(test$conf.int)
  ), pairs, tests, holm)
  c(data, list(models = lapply(curves, describe), paired = paired))
}

cases <- list(
  untied = generate(90, 110, rank),
  tied = generate(120, 80, function(s) pmin(pmax(round(s), -1), 3)),
  rare_positives = generate(9, 191, function(s) round(4 * s)),
  tiny = generate(6, 8, rank)
)

# Model a of one case against model b of another, as two cohorts.
unpaired <- lapply(combn(names(cases), 2, simplify = FALSE), function(pair) {
  curve <- function(case, model) {
    roc(cases[[case]]$y, cases[[case]]$scores[[model]], levels = c(0, 1), direction = "<")
  }
  test <- roc.test(curve(pair[1], "a"), curve(pair[2], "b"), method = "delong", paired = FALSE)
  list(cases = pair, z = unname(test$statistic), df = unname(test$parameter), p_value = test$p.value)
})

frozen <- list(
  pROC = as.character(packageVersion("pROC")), cases = lapply(cases, analyse), unpaired = unpaired
)
writeLines(jsonlite::toJSON(frozen, auto_unbox = TRUE, digits = I(17), pretty = TRUE), "frozen.json")
