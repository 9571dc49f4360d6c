"""The verbs of the command line, for Python.

A study is a built-in name, a YAML or MATPOWER file, or a dictionary. `set` maps dotted keys to values as `--set` does.
"""
