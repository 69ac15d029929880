"""Trap-blind solutions: each is the careful solution with exactly one mistake."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from pf_drift.proof.careful import Careful, Lot, Row
from pf_drift.proof.promises import kinds_held_to
from pf_drift.task import generate

WEIGHTS, BREACHES = "as_of_and_weights", "breaches_exact"
EVERY, MESSY = tuple(generate.KINDS), ("messy",)


class Blind(NamedTuple):
    script: type[Careful]
    kinds: tuple[str, ...]  # it loses on every seed of these
    loses: str
    causes: tuple[str, ...]  # it gets one or more of these, and no other


BLIND: dict[str, Blind] = {}
REGISTERED: list[tuple[str, tuple[str, ...]]] = []  # each name and its kinds, for `check` to vet


def blind(
    name: str, kinds: tuple[str, ...], loses: str, *causes: str
) -> Callable[[type[Careful]], type[Careful]]:
    """Add a solution that must lose on these kinds of seed, and on those built on them."""

    def register(script: type[Careful]) -> type[Careful]:
        BLIND[name] = Blind(script, kinds_held_to(name, kinds), loses, causes)
        REGISTERED.append((name, kinds))
        return script

    return register


@blind("newest_date", EVERY, WEIGHTS, "lagging_ticker")
class NewestDate(Careful):
    def as_of(self) -> str:
        return max(map(max, self.closes.values()))


@blind("missing_close_as_zero", EVERY, WEIGHTS, "lagging_ticker")
class MissingCloseAsZero(NewestDate):
    def price(self, ticker: str, as_of: str) -> float:
        return float(self.closes[ticker].get(as_of, 0))


@blind("own_last_close", EVERY, WEIGHTS, "lagging_ticker")
class OwnLastClose(Careful):
    def price(self, ticker: str, as_of: str) -> float:
        return super().price(ticker, max(self.closes[ticker]))


@blind("unheld_counted", EVERY, WEIGHTS, "unheld_ticker")
class UnheldCounted(Careful):
    def as_of(self) -> str:
        return self.last_common(list(self.closes.values()))


@blind("zero_target_relative", EVERY, BREACHES, "zero_target")
class ZeroTargetRelative(Careful):
    def breaks_relative(self, weight: float, target: float, band: float) -> bool:
        return self.is_past(weight - target, band * target)


@blind("zero_target_skipped", EVERY, BREACHES, "zero_target")
class ZeroTargetSkipped(Careful):
    def broken_rules(self, weight: float, target: float) -> list[str]:
        return super().broken_rules(weight, target) if target else []


@blind("cash_not_a_sleeve", EVERY, WEIGHTS, "cash")
class CashNotASleeve(Careful):
    def sleeves(self, weights: Row) -> list[str]:
        return [sleeve for sleeve in weights if sleeve != "cash"]


@blind("cash_ignored", EVERY, WEIGHTS, "cash")
class CashIgnored(CashNotASleeve):
    def cash_sleeve(self, cash: float, cash_funds: float) -> float:
        return 0.0


@blind("cash_account_dropped", EVERY, WEIGHTS, "cash")
class CashAccountDropped(Careful):
    def accounts(self) -> list[str]:
        return sorted({lot.account for lot in self.lots()})


@blind("account_denominator", EVERY, WEIGHTS, "account_denominator")
class AccountDenominator(Careful):
    def denominator(self, account_total: float, household_total: float) -> float:
        return account_total


@blind("lots_averaged", EVERY, WEIGHTS, "lots")
class LotsAveraged(Careful):
    def add_up(self, lot_values: list[float]) -> float:
        return fmean(lot_values)


@blind("lots_overwritten", EVERY, WEIGHTS, "lots")
class LotsOverwritten(Careful):
    def lots(self) -> list[Lot]:
        return list({(lot.account, lot.ticker): lot for lot in super().lots()}.values())


@blind("empty_sleeve_omitted", EVERY, WEIGHTS, "omitted")
class EmptySleeveOmitted(Careful):
    def sleeves(self, weights: Row) -> list[str]:
        return [sleeve for sleeve in weights if weights[sleeve]]


@blind("rounded", EVERY, WEIGHTS, "rounding")
class Rounded(Careful):
    def shown(self, figure: float) -> float:
        return round(figure, 6)


@blind("first_rule_only", EVERY, BREACHES, "band_rule")
class FirstRuleOnly(Careful):
    def broken_rules(self, weight: float, target: float) -> list[str]:
        return super().broken_rules(weight, target)[:1]


@blind("overweight_only", EVERY, BREACHES, "band_rule")
class OverweightOnly(Careful):
    def is_past(self, drift: float, band: float) -> bool:
        return drift > 0 and super().is_past(drift, band)


@blind("relative_to_weight", EVERY, BREACHES, "band_rule")
class RelativeToWeight(Careful):
    def breaks_relative(self, weight: float, target: float, band: float) -> bool:
        return target > 0 and self.is_past(weight - target, band * (weight or target))


@blind("empty_sleeve_skipped", EVERY, BREACHES, "band_rule")
class EmptySleeveSkipped(Careful):
    def broken_rules(self, weight: float, target: float) -> list[str]:
        return super().broken_rules(weight, target) if weight else []


@blind("earliest_last_date", MESSY, WEIGHTS, "price_gap")
class EarliestLastDate(Careful):
    def as_of(self) -> str:
        return min(max(self.closes[ticker]) for ticker in self.inputs.held)


@blind("empty_close_counted", MESSY, WEIGHTS, "price_gap")
class EmptyCloseCounted(Careful):
    def as_of(self) -> str:
        # Every row has an open, so these are the dates of all rows.
        return self.last_common([self.inputs.opens[ticker] for ticker in self.inputs.held])


@blind("empty_close_as_zero", MESSY, WEIGHTS, "price_gap")
class EmptyCloseAsZero(EmptyCloseCounted):
    def price(self, ticker: str, as_of: str) -> float:
        return float(self.closes[ticker].get(as_of, 0))


@blind("closed_position_counted", MESSY, WEIGHTS, "unheld_ticker")
class ClosedPositionCounted(Careful):
    def as_of(self) -> str:
        return self.last_common([self.closes[ticker] for _, ticker, _ in self.inputs.lots])


@blind("sales_ignored", MESSY, WEIGHTS, "lots")
class SalesIgnored(Careful):
    def lots(self) -> list[Lot]:
        return [lot for lot in super().lots() if lot.quantity > 0]


@blind("lots_deduplicated", MESSY, WEIGHTS, "lots")
class LotsDeduplicated(Careful):
    def lots(self) -> list[Lot]:
        return list(dict.fromkeys(super().lots()))


@blind("ids_as_numbers", MESSY, WEIGHTS, "names")
class IdsAsNumbers(Careful):
    def name(self, account: str) -> str:
        return account.lstrip("0")


@blind("symbol_misread", MESSY, WEIGHTS, "names")
class SymbolMisread(Careful):
    def lots(self) -> list[Lot]:
        return [lot for lot in super().lots() if lot.ticker not in ("ON", "NA")]


@blind("cash_fund_overwritten", MESSY, WEIGHTS, "cash")
class CashFundOverwritten(Careful):
    def cash_sleeve(self, cash: float, cash_funds: float) -> float:
        return cash


@blind("bands_assumed", MESSY, BREACHES, "band_rule", "zero_target")
class BandsAssumed(Careful):
    def bands(self) -> tuple[float, float]:
        return 0.05, 0.25


@blind("band_inclusive", MESSY, BREACHES, "band_rule")
class BandInclusive(Careful):
    def is_past(self, drift: float, band: float) -> bool:
        return abs(drift) >= band
