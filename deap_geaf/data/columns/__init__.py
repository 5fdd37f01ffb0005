"""One typing for files, DataFrames and arrays: a column is a number, a date or a category.

``inference`` decides a column's type at training. The type is stored with the model, and turns each
later cell into a number. ``cells``, ``numbers``, ``dates``, ``categories`` and ``types`` need the
standard library alone, because the exports carry a copy of them.
"""
