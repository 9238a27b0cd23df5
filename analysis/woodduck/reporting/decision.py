"""For two classes: which rows to act on, what that catches, and what it is worth."""

import json
import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from woodduck.evaluation.gains import PER_ROWS
from woodduck.models.candidates import WITHOUT_SUSPECTS
from woodduck.reporting.blocks import KeyFigure, KeyFigures
from woodduck.reporting.rows import Estimate
from woodduck.reporting.run import RunFacts
from woodduck.reporting.verdict import beats_the_baseline, is_doubted, suspects
from woodduck.wording.formats import count, decimals_for, fixed, percent
from woodduck.wording.prose import counted, named, names, together

# With fewer positive rows in the test, no interval is sound enough to act on.
_FEWEST_POSITIVES = 10
# A share that would round to one digit gets a decimal.
_SMALL_SHARE = 0.095
_POSITIVES = """select count(*) from predictions semi join run_info using (model)
where weight > 0 and actual::varchar = (select label from target_classes where class = 1)"""


class Outcome(NamedTuple):
    """A row of `decisions`. Without costs, the amounts of money are None."""

    model: str
    rule: str
    budget: int
    among: int
    among_new: bool
    rows: float
    share: float
    precision: float
    caught: float
    caught_low: float
    caught_high: float
    net: float
    net_low: float
    net_high: float
    over_everyone: float
    over_everyone_low: float
    over_everyone_high: float

    @property
    def beats_chance(self) -> bool:
        return self.caught_low > self.share

    @property
    def against_no_one(self) -> Estimate:
        return Estimate(self.net, self.net_low, self.net_high)

    @property
    def against_everyone(self) -> Estimate:
        return Estimate(self.over_everyone, self.over_everyone_low, self.over_everyone_high)


class Decision:
    """What page one, the summary and the terminal tell someone who has to act."""

    def __init__(self, run: RunFacts, model: str = "") -> None:
        self._run, self._settings = run, json.loads(run.info.settings or "{}")
        rows = [r for r in run.table(Outcome, "decisions") if r.model == (model or run.info.model)]
        self._positives = run.db.value(_POSITIVES) if rows else 0
        # A figure that rests on a few rows would tell of them.
        counts = [self._positives, *(row.rows for row in rows if row.rows)]
        is_shown = run.fewest_rows == 1 or min(counts) >= run.fewest_rows
        self.outcomes = {row.rule: row for row in rows if is_shown}
        self.is_asked = bool(self._settings.keys() & {"cost", "costs", "top"})
        self._has_money = any(row.net is not None for row in self.outcomes.values())
        self.those = run.of_class(run.positive)
        weight = run.info.weight_column
        self._weighted = f", weighted by {named(weight)}" if weight else ""
        # Money is for all the rows that a budget picks from, unless they count by their weight.
        self._top = self.outcomes.get("top")
        self._size = self._top.among if self._top and not weight else PER_ROWS
        self._scale = f"per {count(self._size)} rows, picked or not"
        if weight:
            self._scale = f"per {count(self._size)} of {named(weight)}, picked or not"
        elif self._top:
            self._scale = f"for {counted(self._size, 'row')}"

    @cached_property
    def is_sound(self) -> bool:
        """Whether the test gives reason to act on the model's ranking."""
        is_tested = bool(self.outcomes) and self._positives >= _FEWEST_POSITIVES
        return is_tested and beats_the_baseline(self._run) and not is_doubted(self._run)

    @property
    def leads(self) -> bool:
        """Whether the ranking is the finding that page one opens with."""
        return self.is_sound and self.outcomes["tenth"].beats_chance

    @property
    def states_money(self) -> bool:
        return self.is_sound and self._has_money

    @property
    def plan(self) -> Outcome:
        """A budget is spent only as far as acting pays. Neither rule has seen a holdout label."""
        paying, top = self.outcomes["threshold"], self._top
        return top if top and (top.share <= paying.share or not self._has_money) else paying

    def finding(self) -> str:
        tenth = self.outcomes["tenth"]
        lift = tenth.caught / tenth.share
        return (
            f"Ranked by the model, the top 10% of rows hold {percent(tenth.caught)} of those "
            f"{self.those}{self._weighted}: {fixed(lift, 2 if abs(lift - 1) < 0.1 else 1)} times "
            f"chance{'' if tenth.beats_chance else ', which is not reliably better'}."
        )

    def advice(self) -> list[str]:
        """What to do, and then why. Nothing, unless the study gives costs or a budget."""
        if not self.is_asked:
            return []
        if not self.outcomes:
            return ["The test has too few rows to say what acting would bring."]
        if not self.is_sound:
            return [self._warning()]
        plan = self.plan
        if not self._has_money:
            doubt = "The test does not show that the model reliably beats a random pick for"
            verdict = "Act on" if plan.beats_chance else doubt
            return [f"{verdict} {self._picks(plan)}.", self._catch(plan)]
        if not plan.share:
            return ["Do not act: at these costs, no row in the test was likely enough to pay."]
        return list(filter(None, [self._verdict(plan), self._catch(plan), self._budget(plan)]))

    def _picks(self, plan: Outcome) -> str:
        if plan.rule == "top":
            rows = counted(plan.among, "row")
            among = f"the {rows} to predict" if plan.among_new else f"{rows} like the table's"
            return f"the {count(plan.budget)} that the model ranks highest of {among}"
        threshold = self._run.info.threshold or 0
        least = percent(threshold, decimals_for(100 * min(threshold, 1 - threshold)))
        return f"the rows that the model gives a chance of {least} or more"

    def _verdict(self, plan: Outcome) -> str:
        picks, net = self._picks(plan), plan.against_no_one.stated(self._amount)
        is_total = plan.rule == "top" and not self._weighted
        worth = f"nets about {net}" if is_total else f"nets about {net} {self._scale}"
        if plan.net_low <= 0:
            return f"The test does not show that acting pays. Acting on {picks} {worth}."
        if not self._top and plan.over_everyone_low <= 0:
            return (
                "Acting pays, but the model does not reliably beat acting on everyone. Acting on "
                f"{picks} {worth}."
            )
        return f"Act on {picks}. That {worth}."

    def _catch(self, plan: Outcome) -> str:
        caught = Estimate(plan.caught, plan.caught_low, plan.caught_high)
        return together(
            f"In the test, that rule picked {_share(plan.share)} of the rows{self._weighted}, and",
            f"caught {_share(plan.caught)} of those {self.those} (95% interval",
            f"{caught.span(_share)}).",
            plan.share and f"Of its picks, {percent(plan.precision)} were right.",
        )

    def _budget(self, plan: Outcome) -> str:
        if not (top := self._top):
            return ""
        if plan is not top:
            return (
                f"The budget is not used up: {self._picks(top)} would catch {_share(top.caught)}, "
                f"and net {self._amount(top.net)}."
            )
        paying = self.outcomes["threshold"]
        return together(
            f"As many picked at random would net {self._amount(self._at_random(top))}.",
            paying.net_low > top.net_high
            and f"A larger budget would earn more, up to about {_share(paying.share)} of the rows.",
        )

    def _at_random(self, outcome: Outcome) -> float:
        return outcome.share * self.outcomes["everyone"].net

    def _warning(self) -> str:
        run = self._run
        if not beats_the_baseline(run):
            return "Do not pick rows by this model: it does not reliably beat a naive guess."
        if not is_doubted(run):
            rows = counted(self._positives, "row")
            return f"Do not act on this yet: the test has only {rows} {self.those}."
        if not (columns := suspects(run)):
            return "Do not act on this yet: find out first why the model is almost never wrong."
        honest = Decision(run, WITHOUT_SUSPECTS)
        return together(
            f"Do not act on this yet: find out first whether {names(columns, 3)} would be known",
            "in time.",
            honest.outcomes
            and f"Without {'them' if columns[1:] else 'it'}, {honest._in_brief(honest.plan)}.",
        )

    def _in_brief(self, plan: Outcome) -> str:
        catch = (
            f"the model picked {_share(plan.share)} of the test's rows, and caught "
            f"{_share(plan.caught)} of those {self.those}"
        )
        if not self._has_money:
            return catch
        return f"{catch}, to net {plan.against_no_one.stated(self._amount)} {self._scale}"

    def money(self) -> Iterator[KeyFigures]:
        """The plan beside its rivals. Each amount is what it earns more than acting on no one."""
        if not self.states_money:
            return
        plan, paying = self.plan, self.outcomes["threshold"]
        first = (
            f"Acting on the top {count(plan.budget)}"
            if plan.rule == "top"
            else "Acting on the model's picks"
        )
        figures = [
            self._figure(first, plan),
            self._figure("Acting on everyone", self.outcomes["everyone"]),
        ]
        if plan is not paying:
            figures.append(self._figure("The model's picks, with no limit", paying))
        else:
            over = plan.against_everyone
            lines = [f"95% interval {over.span(self._amount)}"]
            meaning = "the picks, against acting on everyone"
            figures.append(KeyFigure("The difference", self._amount(over.value), lines, meaning))
        yield KeyFigures(
            figures, note=together(plan is not paying and self._rival(), self._basis())
        )

    def _figure(self, name: str, outcome: Outcome) -> KeyFigure:
        lines = [f"95% interval {outcome.against_no_one.span(self._amount)}"]
        meaning = f"net, for acting on {_share(outcome.share)} of the rows"
        return KeyFigure(name, self._amount(outcome.net), lines, meaning)

    def comparison(self) -> list[str]:
        """The same as `money`, where there is only text."""
        if not self.states_money:
            return []
        everyone = self.outcomes["everyone"].against_no_one.stated(self._amount)
        return [f"Acting on everyone nets {everyone}. {self._rival()}", self._basis()]

    def _rival(self) -> str:
        plan = self.plan
        picks = f"the top {count(plan.budget)}" if plan.rule == "top" else "the model's picks"
        over = plan.against_everyone.stated(self._amount)
        return f"Against acting on everyone, the difference for {picks} is {over}."

    def _basis(self) -> str:
        settings = self._settings
        if costs := settings.get("costs"):
            counts = (
                f"saves {costs['false_negative']:,.15g} on every picked row {self.those}, and "
                f"loses {costs['false_positive']:,.15g} on each other one"
            )
        else:
            counts = (
                f"costs {settings['cost']:,.15g} a row, and brings {settings['gain']:,.15g} from "
                f"every picked row {self.those}"
            )
        return (
            f"Amounts are rounded, and are {self._scale}; acting on no one nets 0. They assume "
            f"that acting {counts}. That was given, not measured: only a trial can show what "
            "acting changes."
        )

    def _amount(self, net: float | None) -> str:
        """Write money at the page's scale, to two digits of the plan's interval."""
        factor, known = self._size / PER_ROWS, self.plan
        known = known if known.share else self.outcomes["everyone"]
        width = factor * (known.net_high - known.net_low or abs(known.net)) or 1
        decimals = 1 - math.floor(math.log10(width))
        return fixed(round(factor * (net or 0), decimals), max(decimals, 0))


def _share(share: float | None) -> str:
    return percent(share, 1 if share and share < _SMALL_SHARE else 0)
