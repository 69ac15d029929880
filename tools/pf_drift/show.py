"""One household, as text for a person."""

from fractions import Fraction

from pf_drift.problem import Problem, worked_out
from pf_drift.task import cause_hints, reference

_BAND, _SIDE = 5, 9  # a bar's cells from the target to a band, and to either end


def _bar(drift: Fraction, band: Fraction, is_breach: bool) -> str:
    """The drift, on a scale where this band is always equally far from the target."""
    cells = int(_BAND * abs(drift) / band)
    if is_breach:
        cells = max(cells, _BAND + 1)

    def side(filled: int) -> str:
        marks = ("#" * filled).ljust(_SIDE)[:_SIDE]
        return f"{marks[: _BAND - 1]}|{marks[_BAND:]}"

    return f"{side(cells if drift < 0 else 0)[::-1]}:{side(cells if drift > 0 else 0)}"


def show(problem: Problem) -> str:
    inputs, answer = worked_out(problem)
    values = reference.market_values(inputs, dict.fromkeys(inputs.held, answer.as_of))
    total = float(reference.total_value(values))
    absolute, relative = inputs.absolute_band, inputs.relative_band
    width = max(map(len, inputs.targets))
    lines = [
        f"{problem.kind} seed {problem.seed}: {total:,.2f} as of {answer.as_of}; "
        f"bands: {float(100 * absolute):g} points, {float(100 * relative):g}% of the target",
        "",
        f"{'sleeve':{width}}  target  weight   drift    band:target:band   breaches",
    ]
    for sleeve, target in inputs.targets.items():
        weight, drift = answer.household_weights[sleeve], answer.drift[sleeve]
        rules = sorted(rule for name, rule in answer.breaches if name == sleeve)
        bar = _bar(drift, min(absolute, relative * target or absolute), bool(rules))
        figures = f"{float(100 * target):5g}%  {float(weight):6.2%}  {float(100 * drift):+6.2f}"
        lines.append(f"{sleeve:{width}}  {figures}  {bar}  {', '.join(rules)}".rstrip())
    traps = [trap for find in cause_hints.TRAPS.values() for trap in find(inputs, answer)]
    return "\n".join([*lines, "", "traps", *(f"  {trap}" for trap in dict.fromkeys(traps))])
