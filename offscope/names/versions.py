"""Version numbers that compare as numbers."""

import re


class Version(tuple[int, ...]):
    """`Version("2.28")`. What is not a number is dropped, and `11.0` equals `11`."""

    text: str

    def __new__(cls, text: str) -> "Version":
        numbers = [int(part) for part in re.findall(r"\d{1,9}", text)] or [0]
        while len(numbers) > 1 and not numbers[-1]:
            numbers.pop()
        version = super().__new__(cls, numbers)
        version.text = text
        return version

    @property
    def series(self) -> tuple[int, ...]:
        """The major and the minor number, which a patch release keeps."""
        return (*self, 0)[:2]

    def __str__(self) -> str:
        return self.text
