"""Is the verdict true? Take it on training rows, and compare it with fresh rows.

Usage: python benchmarks/verdict.py FOLDER [PART ...] [--model naive|semi-naive] [--seeds N]
       [--every N]

The parts are tables, calibrated and patients. public.py describes FOLDER. `--every 5` takes every
fifth table, since the semi-naive model takes half an hour on them all.
"""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from public import read_all_tables
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score
from truths import TRUTHS

from bayesnb import BayesianNB, BayesNBWarning, SemiNaiveNB

MODELS = {"naive": BayesianNB, "semi-naive": SemiNaiveNB}
MOST_TRAINING = 1000
MOST_FRESH = 5000
BANDS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


class Case(NamedTuple):
    """Rows as a user might have them, and fresh rows from the population that they are about."""

    X: pd.DataFrame
    y: np.ndarray
    fresh: tuple
    groups: np.ndarray | None = None
    test: tuple | None = None  # if the verdict is taken on these, and not on the training rows


def take(X, y, rows):
    return X.iloc[rows], y[rows]


def visits(X, y, times, rng):
    """Each row `times` over, with a tenth of its cells changed and its measurements jittered."""
    subjects = np.repeat(np.arange(len(y)), times)
    columns = {}
    for name, column in X.items():
        is_changed = rng.random(len(subjects)) < 0.1
        sources = np.where(is_changed, rng.integers(len(y), size=len(subjects)), subjects)
        values = column.to_numpy()[sources]
        if column.dtype.kind in "fi" and column.nunique() > 10:
            values = values + rng.normal(0, 0.02 * column.std(), len(values))
        columns[name] = values
    return pd.DataFrame(columns), y[subjects], subjects


def oversampled(y, rng):
    """Every row, and then random copies that make the classes equal."""
    members = pd.Series(y).groupby(y).indices.values()
    largest = max(map(len, members))
    copies = [rng.choice(rows, largest - len(rows)) for rows in members]
    return np.concatenate([np.arange(len(y)), *copies])


def in_another_mix(y, rng):
    """Each class keeps a random part of its rows, from a tenth to all."""
    classes, codes = np.unique(y, return_inverse=True)
    kept = rng.uniform(0.1, 1, len(classes))
    return np.flatnonzero(rng.random(len(y)) < (kept / kept.max())[codes])


def cases(X, y, rng):
    order = rng.permutation(len(y))
    size = min(len(y) // 3, MOST_TRAINING)
    train = order[:size]
    others = order[size:][np.isin(y[order[size:]], y[train])]
    fresh = take(X, y, others[:MOST_FRESH])
    yield "in the file's order", Case(*take(X, y, np.sort(train)), fresh)
    yield "shuffled", Case(*take(X, y, train), fresh)
    yield "repeated", Case(*take(X, y, np.tile(train, 3)), fresh)
    yield "oversampled", Case(*take(X, y, train[oversampled(y[train], rng)]), fresh)
    *rows, subjects = visits(*take(X, y, train[:300]), 5, rng)
    fresh_visits = visits(*fresh, 1, rng)[:2]
    fresh_visits = take(*fresh_visits, np.flatnonzero(np.isin(fresh_visits[1], rows[1])))
    mixed = rng.permutation(len(subjects))
    yield "in groups, named", Case(*take(*rows, mixed), fresh_visits, subjects[mixed])
    yield "in groups, unnamed", Case(*rows, fresh_visits)
    moved = others[in_another_mix(y[others], rng)]
    test_size = min(len(moved) // 3, MOST_TRAINING)
    test = take(X, y, moved[:test_size])
    fresh_moved = take(X, y, moved[test_size:][:MOST_FRESH])
    yield "a moved mix", Case(*take(X, y, train), fresh_moved, test=test)


def is_off(proba, is_class, errors, points, odds):
    """Whether one class is off, in total or in some band: by so many standard errors, and by so
    many points or such a factor in the odds. It shares no code with the verdict."""
    bands = np.digitize(proba, BANDS)
    for rows in [bands >= 0, *(bands == band for band in np.unique(bands))]:
        n = rows.sum()
        expected = proba[rows].sum()
        observed = is_class[rows].sum()
        gap = abs(observed - expected)
        factor = np.exp(abs(logit((observed + 1) / (n + 2)) - logit((expected + 1) / (n + 2))))
        is_clear = gap > errors * np.sqrt(proba[rows] @ (1 - proba[rows]) + 1)
        if is_clear and (gap / n > points or (factor > odds and gap > 0.02 * is_class.sum())):
            return True
    return False


def judge(kind, case):
    model = MODELS[kind]().fit_batches([(case.X, case.y, None, case.groups)])
    if case.test:
        return model, model.evaluate(*case.test)
    return model, model.evaluate(case.X, case.y, method="loo", groups=case.groups)


def against_fresh_rows(model, result, X, y, balanced=False):
    proba = model.predict_proba(X)
    is_class = y[:, None] == model.classes_
    classes = list(zip(proba.T, is_class.T, strict=True))
    # Accuracy depends on the mix of classes, so oversampled rows speak of their own mix.
    weights = is_class @ (model.class_count_ / is_class.sum(axis=0).clip(1)) if balanced else None
    areas = [roc_auc_score(truth, p) for p, truth in classes if 0 < truth.sum() < len(y)]
    found = {"accuracy": model.score(X, y, weights), "auc": np.mean(areas)}
    return {
        "trusted": result.verdict.trust == "yes",
        "skill": result.verdict.skill,
        "miscalibrated": any(is_off(*pair, errors=4, points=0.1, odds=2) for pair in classes),
        "calibrated": not any(is_off(*pair, errors=3, points=0.05, odds=1.5) for pair in classes),
    } | {
        name: result.intervals.lower[name] <= value <= result.intervals.upper[name]
        for name, value in found.items()
    }


def tables(given, kind):
    real = []
    noise = []
    for name, X, y in list(read_all_tables(given.folder))[:: given.every]:
        for seed in range(given.seeds):
            rng = np.random.default_rng(seed)
            for setting, case in cases(X, y, rng):
                found = against_fresh_rows(
                    *judge(kind, case), *case.fresh, setting == "oversampled"
                )
                real.append({"table": name, "setting": setting} | found)
            for setting, case in cases(X, rng.permutation(y), rng):
                praised = judge(kind, case)[1].verdict.skill == "better"
                noise.append({"table": name, "setting": setting, "praised": praised})
    real = pd.DataFrame(real)
    noise = pd.DataFrame(noise)
    miscalibrated = real[real.miscalibrated]
    summary = {
        "trusted, of the miscalibrated": tally(miscalibrated, "trusted"),
        "better, on noise": tally(noise, "praised"),
        "trusted, of all": tally(real, "trusted"),
        "accuracy held": real.groupby("setting").accuracy.mean().round(2),
        "AUC held": real.groupby("setting").auc.mean().round(2),
    }
    print(pd.DataFrame(summary).reindex(real.setting.unique()).to_string())
    for title, wrong in [
        ("Wrongly trusted", miscalibrated.query("trusted")),
        ("Praised on noise", noise.query("praised")),
    ]:
        print(f"{title}: {'; '.join(wrong.table + ', ' + wrong.setting) or 'none'}")


def tally(records, column):
    return records.groupby("setting")[column].agg(lambda values: f"{values.sum()} of {len(values)}")


def calibrated(given, kind):
    """How often 2,000 rows earn trust, where fresh rows show the model to be calibrated."""
    sources = {"made-up truths": [], "public tables": []}
    for seed in range(given.seeds):
        rng = np.random.default_rng(seed)
        for truth in [*TRUTHS.values()] * 3:
            sources["made-up truths"].append(truth(rng, 2000 + MOST_FRESH)[:2])
        for _, X, y in list(read_all_tables(given.folder))[:: given.every]:
            if len(y) >= 3000:
                sources["public tables"].append(take(X, y, rng.permutation(len(y))))
    for source, problems in sources.items():
        records = []
        for X, y in problems:
            fresh = 2000 + np.flatnonzero(np.isin(y[2000:], y[:2000]))[:MOST_FRESH]
            case = Case(X[:2000], y[:2000], take(X, y, fresh))
            records.append(against_fresh_rows(*judge(kind, case), *case.fresh))
        records = pd.DataFrame(records)
        deserving = records.query("calibrated and skill == 'better'")
        undeserving = records.query("miscalibrated")
        print(
            f"{source}: trusted in {deserving.trusted.sum()} of {len(deserving)} calibrated cases, "
            f"and in {undeserving.trusted.sum()} of {len(undeserving)} miscalibrated ones"
        )


def patients(given, kind):
    X = pd.read_csv(given.folder / "pbc_visits.csv")
    y = X.pop("died").to_numpy()
    ids = X.pop("id").to_numpy()
    losses = []
    for seed in range(8 * given.seeds):
        chosen = np.random.default_rng(seed).choice(np.unique(ids), 60, replace=False)
        train = np.isin(ids, chosen)
        losses.append({})
        for name, groups in {"groups": ids[train], "runs": None, "single rows": False}.items():
            model = MODELS[kind]().fit_batches([(X[train], y[train], None, groups)])
            losses[-1][name] = log_loss(y[~train], model.predict_proba(X[~train]))
    print(f"Log loss on other patients\n{pd.DataFrame(losses).mean().round(3).to_string()}")


def main():
    parts = {"tables": tables, "calibrated": calibrated, "patients": patients}
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--model", choices=list(MODELS))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()
    warnings.filterwarnings("ignore", category=BayesNBWarning)
    for kind in [given.model] if given.model else MODELS:
        print(f"\n{MODELS[kind].__name__}")
        for name in given.parts or parts:
            parts[name](given, kind)


if __name__ == "__main__":
    main()
