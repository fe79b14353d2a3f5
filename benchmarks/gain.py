"""A difference between two programs, with its interval."""

from dataclasses import dataclass

from scipy.special import stdtrit

from evolve.api import Lead


@dataclass(frozen=True)
class Gain:
    """A mean difference, where more is better, with its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, lead: Lead, degrees_of_freedom: int) -> "Gain":
        """Takes the interval from Student's t."""
        half_width = float(stdtrit(degrees_of_freedom, 0.975)) * lead.error
        return cls(lead.mean, lead.mean - half_width, lead.mean + half_width)

    def as_percent_of(self, base: float) -> "Gain":
        return Gain(*(100 * figure / abs(base) for figure in (self.mean, self.low, self.high)))

    def describe(self, unit: str, decimals: int) -> str:
        """Returns the figures, and a warning unless they show a gain."""
        mean, low, high = (f"{figure:+,.{decimals}f}" for figure in (self.mean, self.low, self.high))
        if self.low == self.high:
            return f"{mean}{unit}"
        warning = ", which is a loss" if self.high < 0 else ", which is within the noise" if self.low <= 0 else ""
        return f"{mean}{unit} ({low} to {high}){warning}"

    def __str__(self) -> str:
        return self.describe(" a case", 1)
