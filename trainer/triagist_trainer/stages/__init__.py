"""The stages of a recipe. Each keeps its choices in a table, which recipes are checked against."""
