# Times bnlearn. Usage: Rscript bnlearn.R BINNED.parquet RAW.parquet
# Prints the seconds of the search, the seconds from file to fitted network, and then the search's arcs.
suppressPackageStartupMessages(library(bnlearn))
paths <- commandArgs(trailingOnly = TRUE)
seconds <- function(work) system.time(work)[["elapsed"]]

five_bins <- function(column) {
  if (is.numeric(column)) {
    column <- cut(column, unique(quantile(column, 0:5 / 5, na.rm = TRUE)), include.lowest = TRUE)
  }
  addNA(as.factor(column), ifany = TRUE)
}

binned <- as.data.frame(lapply(nanoparquet::read_parquet(paths[1]), factor))
cat(seconds(graph <- hc(binned, score = "bic")), "\n")
cat(seconds({
  table <- as.data.frame(lapply(nanoparquet::read_parquet(paths[2]), five_bins))
  bn.fit(hc(table, score = "bic"), table, method = "bayes")
}), "\n")
write.table(arcs(graph), quote = FALSE, row.names = FALSE, col.names = FALSE)
