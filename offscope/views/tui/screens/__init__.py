"""The main screen, and the dialogs over it.

The main screen is built in layers, each a subclass of the one before and a module with one job:
`frame`, `arranging`, `browser`, `loading`, `inspecting`, `writing` and `main`.
"""
