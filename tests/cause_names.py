"""Every cause, in the order of the calculation."""

from enum import StrEnum, auto


class Cause(StrEnum):
    # File
    NO_REPORT = auto()
    FORMAT = auto()
    # Names
    NAMES = auto()
    OMITTED = auto()
    # Date
    LAGGING_TICKER = auto()
    UNHELD_TICKER = auto()
    PRICE_GAP = auto()
    DATE = auto()
    # Values
    LOTS = auto()
    CASH = auto()
    VALUATION = auto()
    # Denominator
    ACCOUNT_DENOMINATOR = auto()
    UNITS = auto()
    ROUNDING = auto()
    # Drift
    DRIFT_FORMULA = auto()
    # Breaches
    ZERO_TARGET = auto()
    BAND_RULE = auto()
    # Nothing fits
    OTHER = auto()
