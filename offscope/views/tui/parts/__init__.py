"""The parts of the main screen that are not widgets. Each has one job, and is given what it uses.

`screens/main.py` puts them together, and `keys.py` says which key calls which.
"""
