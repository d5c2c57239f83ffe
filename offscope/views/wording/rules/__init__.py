"""Each module words the causes and details of the module of the same name in `diff/rules`.

It has a function `phrase(cause)`, and `detail(found)` if its rules give details.
"""
