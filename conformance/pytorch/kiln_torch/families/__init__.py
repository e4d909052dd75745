"""One module per case file. Each has a function `cases` that yields `Case`s."""
