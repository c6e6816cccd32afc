"""ssbroyden with its authors' points: all drawn anew by RAD, with k = 1 and c = 0."""

from dataclasses import dataclass

from methods.parts.refinement import ByResidual
from methods.parts.sampling import Sampler
from methods.ssbroyden import SsBroyden


@dataclass(frozen=True)
class SsBroydenRad(SsBroyden):
    def sampler(self) -> Sampler:
        points = self.times * self.positions
        return ByResidual(points=points, pool=10 * points, power=1, floor=0, every=100)
