"""The main result in words, for the report's first screen."""

from collections.abc import Iterator

import numpy as np

from napari_ultraseminet.studies.report.ending import ended_early
from napari_ultraseminet.studies.report.failures import failures, failures_in_words, hides_failures
from napari_ultraseminet.studies.report.panel import against_panel, margin_test
from napari_ultraseminet.studies.report.quantities import DICE, capitalised
from napari_ultraseminet.studies.report.scores import Scores
from napari_ultraseminet.studies.report.sensitivity import (
    ALL,
    MODEL_UNPRIMED,
    SAME_CASES,
    UNPRIMED,
    primed_reads,
)
from napari_ultraseminet.studies.report.wording import (
    NEEDED,
    PERCENT,
    amount,
    counted,
    listed,
    p_text,
    percent,
    sample,
    stated,
)
from napari_ultraseminet.studies.statistics.bootstrap import Estimate
from napari_ultraseminet.studies.statistics.means import share
from napari_ultraseminet.studies.statistics.panel import NonInferiority, mean_difference


def _lead(scores: Scores, gap: Estimate) -> Iterator[str]:
    main, readers = scores.main, f"{scores.reader}s"
    yield from failures_in_words(scores)
    if not gap.known:
        yield (
            f"There are too few cases to compare the model with the {readers} in {main.name}: "
            f"{sample(gap)}, and {NEEDED}."
        )
        return
    better, worse = gap.low > 0, gap.high < 0
    if not main.higher_is_better:
        better, worse = worse, better
    hidden = hides_failures(scores)
    if hidden and not worse:
        yield (
            f"{capitalised(main.name)} leaves such failures out, so it can't show that the model "
            f"does as well as the {readers}."
        )
    elif better or worse:
        how = "more" if better else "less"
        yield f"The model agreed with the {readers} {how} closely than they did with each other."
    elif not gap.bounded:
        yield "Every subject gave the same result, so nothing can be inferred."
    else:
        yield (
            f"The study shows no clear difference between the model's agreement with the "
            f"{readers} and theirs with each other."
        )
    test = margin_test(scores, gap)
    if test and gap.bounded and not scores.record.interim:
        yield _verdict(scores, test)
    where = f", on the {counted(gap.count, 'case')} that could be measured" * hidden
    yield f"The difference in {main.name} was {stated(gap, main)}{where}."
    if hidden:
        dice = mean_difference(against_panel(scores, DICE).difference, scores.subjects)
        yield f"In Dice, which counts the failures, it was {stated(dice, DICE)}."


def _verdict(scores: Scores, test: NonInferiority) -> str:
    record = scores.record
    if not test.shown:
        return "Non-inferiority was not shown."
    doubts = {
        "it leaves out the failures": hides_failures(scores),
        f"the study {ended_early(record)}": record.ended_early and record.looks,
    }
    if reasons := listed([reason for reason, holds in doubts.items() if holds]):
        return f"Non-inferiority is not established: the interval clears the margin, but {reasons}."
    return (
        "It was non-inferior"
        + " on the cases that could be measured" * bool(scores.main.unit and failures(scores).any())
        + f", but the study {ended_early(record)}" * record.ended_early
        + "."
    )


def findings(scores: Scores, checks: dict[str, Estimate]) -> Iterator[str]:
    gap, main, readers = checks[ALL], scores.main, f"{scores.reader}s"
    yield " ".join(_lead(scores, gap))
    if not gap.known:
        return
    test = margin_test(scores, gap)
    ours, theirs = (amount(float(np.nanmean(v)), main) for v in against_panel(scores, main))
    details = [
        f"Mean {main.name} was {ours} between the model and the {len(scores.panel)} {readers}, and "
        f"{theirs} among them, on {sample(gap)}."
    ]
    if test and gap.bounded:
        fixed = "fixed in the protocol" if scores.record.protocol else "given with the masks"
        details.append(
            f"The margin, {fixed}, was {scores.outcome.margin:g}{f' {main.unit}'.rstrip()}: the "
            f"interval must lie {'above' if main.higher_is_better else 'below'} "
            f"{amount(test.limit, main)}"
            + (
                ". An interim report gives no verdict on that."
                if scores.record.interim
                else f" (one-sided {p_text(test.p)}, at the 0.025 level)."
            )
        )
    elif test:
        details.append("With no interval, non-inferiority could not be tested.")
    elif scores.outcome.margin is None:
        details.append("No margin was set, so non-inferiority was not tested.")
    if test and test.shown and not failures(scores).any():
        none = percent(share(np.zeros(gap.subjects), np.arange(gap.subjects)))
        details.append(
            "The model never failed outright, but this many subjects can't exclude a failure rate "
            f"of up to {amount(none.high, PERCENT)}."
        )
    if gap.low <= 0 <= gap.high:
        details.append("An interval that covers zero does not show equivalence.")
    yield " ".join(details)
    if UNPRIMED in checks:
        yield _priming(scores, checks)


def _priming(scores: Scores, checks: dict[str, Estimate]) -> str:
    count, main = int(np.sum(list(primed_reads(scores).values()))), scores.main
    text = (
        f"{counted(count, 'manual read')} came after the {scores.reader} had seen the model's "
        "outline of that case, and may lean toward it. Without those, "
    )
    if (fresh := checks[UNPRIMED]).known:
        text += f"the difference was {stated(fresh, main)}, on {sample(fresh)}."
        if same := checks.get(SAME_CASES):
            text += f" With them, it was {amount(same.value, main)} on the same cases."
        return text
    text += f"too few cases keep two manual reads ({fresh.count})."
    if (partly := checks[MODEL_UNPRIMED]).known:
        text += " With the model scored only against the rest, the difference was "
        text += f"{stated(partly, main)}."
    return text


def warnings(scores: Scores) -> Iterator[str]:
    main = scores.main
    if main.key != scores.outcome.metric:
        yield "The main outcome, HC error, needs heads. Dice stands in for it, with no margin."
    elif scores.outcome.margin and main.unit == "px":
        yield "Non-inferiority was not tested: the margin is in mm, and the cases have no scale."
    if failed := int(failures(scores).sum()):
        yield (
            f"On {counted(failed, 'case')}, the model and a {scores.reader} disagreed on whether "
            "there is anything to outline. Such a failure counts as Dice 0, but has no distance "
            "and no measurement" + (f", so {main.name} leaves it out." if main.unit else ".")
        )
