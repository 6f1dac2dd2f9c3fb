# Writes spambase.csv.gz and titanic.csv.gz beside this script, from Debian's
# r-cran-kernlab and r-base-core. `go generate ./internal/input/catalog` runs it.

write_table <- function(table, name) {
  file <- gzfile(file.path("tables", name), "wb", compression = 9)
  on.exit(close(file))
  write.csv(table, file, quote = FALSE, row.names = FALSE)
}
options(scipen = 100)

# kernlab keeps the UCI rows and values but renames the columns; give them back their names.
data(spam, package = "kernlab")
names(spam) <- c(
  paste0("word_freq_", sub("^num", "", names(spam)[1:48])),
  paste0("char_freq_", c(";", "(", "[", "!", "$", "#")),
  paste0("capital_run_length_", c("average", "longest", "total")),
  "type"
)
write_table(spam, "spambase.csv.gz")

# R holds counts; a classifier needs one row a person.
counts <- as.data.frame(datasets::Titanic)
people <- counts[rep(seq_len(nrow(counts)), counts$Freq), c("Class", "Age", "Sex", "Survived")]
people[] <- lapply(people, tolower)
names(people) <- tolower(names(people))
write_table(people, "titanic.csv.gz")
