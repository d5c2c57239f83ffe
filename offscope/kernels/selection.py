"""The kernels and targets that `--kernel` and `--target` ask for."""

from difflib import get_close_matches

from offscope.model import Build, Image, Kernel
from offscope.names.cxx import parts, template, unwrapped
from offscope.names.demangle import readable_kernel
from offscope.names.globs import matches
from offscope.names.text import listed, natural


class Selection:
    def __init__(self, kernel: str | None = None, target: str | None = None) -> None:
        self.kernel, self.target = kernel, target

    def _named(self, raw: str) -> bool:
        """By its raw or readable name, or by that without arguments, with or without its scope."""
        if self.kernel is None:
            return True
        text = readable_kernel(raw)
        short = template(text).removesuffix("<>")
        scope, base, _, _ = parts(unwrapped(text))
        forms = raw, text, short, base, f"{scope}::{short}", f"{scope}::{base}"
        return any(matches(form, self.kernel) for form in forms)

    def _is_for(self, image: Image) -> bool:
        """`gfx90a` also takes `gfx90a:xnack+`."""
        forms = image.target, image.target.partition(":")[0], *image.devices
        return self.target is None or any(matches(form, self.target) for form in forms)

    def takes(self, image: Image, kernel: Kernel) -> bool:
        return self._is_for(image) and self._named(kernel.name)

    def takes_image(self, image: Image) -> bool:
        names = (kernel.name for kernel in image.kernels)
        return self._is_for(image) and (self.kernel is None or any(map(self._named, names)))

    def why_none(self, builds: list[Build]) -> str:
        """What to ask for instead, when nothing was taken."""
        images = [image for build in builds for file in build.files for image in file.images]
        where = " or ".join(build.path for build in builds)
        named = [image for image in images if Selection(self.kernel).takes_image(image)]
        if targets := sorted({image.target for image in named}, key=natural):
            what = f"{self.kernel} has" if self.kernel else f"{where} has"
            return f"{what} no code for {self.target}, only for {listed(targets, 12)}"
        names = {kernel.name for image in images for kernel in image.kernels}
        if not names:
            return f"there are no kernels in {where}"
        short = sorted({template(readable_kernel(name)).removesuffix("<>") for name in names})
        close = get_close_matches((self.kernel or "").strip("*"), short, cutoff=0.5)
        advice = f"Did you mean {listed(close)}?" if close else f"There are {listed(short, 5)}."
        return f'no kernel of {where} matches "{self.kernel}". {advice}'
