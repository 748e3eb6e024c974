"""Cells of text as numbers, dates or categories, alike in a file and in a data frame."""
