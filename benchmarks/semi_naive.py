"""SemiNaiveNB on public data, and on made-up truths.

Usage: python benchmarks/semi_naive.py FOLDER [PART ...] [--cache FILE]

The parts are tables, intervals, text and speed. FOLDER is as for accuracy.py. FILE keeps logistic
regression's losses between runs, since they take most of the time.
"""

import argparse
import json
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from public import read_tables
from scipy.stats import gmean
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from truths import TRUTHS, coverage

from bayesnb import BayesianNB, BayesNBWarning, SemiNaiveNB, Text

SPLITS, PROBLEMS, FLOOR = 5, 20, 1e-15
PADDING = 0.02  # added to each loss on a table, so that no easy one dominates the ratios
SIZES = {"5 a class": 5, "25 a class": 25, "70%": None}
CORPORA = {  # each file's text and label
    "sms_spam.csv": ("text", "label"),
    "youtube_spam.csv": ("text", "label"),
    "sentiment_sentences.csv": ("text", "label"),
    "as-saved/bbc_news_train_cut.csv": ("Text", "Category"),
    "as-saved/waimai_10k.csv": ("review", "label"),
    "as-saved/hindi_amazon_train.xlsx": ("content_hindi", "labels"),
}


def models(families=None):
    return [each(families, draws=250, random_state=0) for each in (BayesianNB, SemiNaiveNB)]


def logistic_regression(X):
    numbers = X.select_dtypes("number").columns
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    tuned = LogisticRegressionCV(
        Cs=np.logspace(-2, 2, 7), cv=3, scoring="neg_log_loss", max_iter=1000
    )
    return make_pipeline(columns, tuned)


def split(y, seed, each=None):
    """To train, `each` rows a class, or 2,000 in all; never over 70% of a class. 1,000 to test."""
    order = np.random.default_rng(seed).permutation(len(y))
    groups = pd.Series(y[order]).groupby(y[order])
    size = groups.transform("size")
    wanted = each or np.maximum(size * 2000 // len(y), 3)
    chosen = groups.cumcount() < np.minimum(wanted, np.maximum(size * 7 // 10, 1))
    return order[chosen], order[~chosen][:1000]


def log_loss(proba, classes, y):
    return -np.log(np.maximum(np.asarray(proba)[y[:, None] == classes], FLOOR)).mean()


def held_out_loss(model, X, y, train, test):
    model.fit(X.iloc[train], y[train])
    return log_loss(model.predict_proba(X.iloc[test]), model.classes_, y[test])


def held_out_scores(model, X, y, train, test):
    """The loss, and the shares of rows that are sure, and that are sure but wrong."""
    bounds = model.fit(X.iloc[train], y[train]).predict_interval(X.iloc[test])
    sure = bounds["lower"].to_numpy() > 0.99
    return {
        "loss": log_loss(bounds["probability"], model.classes_, y[test]),
        "sure": sure.any(axis=1).mean(),
        "wrong": (sure & (y[test, None] != model.classes_)).any(axis=1).mean(),
        "rows": len(test),
    }


def tables(folder, cache):
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    for size, each in SIZES.items():
        records = []
        for name, X, y in read_tables(folder):
            for seed in range(SPLITS):
                job, key = (X, y, *split(y, seed, each)), f"{name}, {size}, {seed}"
                if key not in known:
                    known[key] = held_out_loss(logistic_regression(X), *job)
                for model in models():
                    about = {"table": name, "model": type(model).__name__, "rival": known[key]}
                    records.append(about | held_out_scores(model, *job))
        if cache:
            cache.write_text(json.dumps(known, indent=1))
        report(size, pd.DataFrame(records))


def report(size, records):
    losses = records.groupby(["table", "model"])[["loss", "rival"]].mean() + PADDING
    ratios = (losses["loss"] / losses["rival"]).unstack()
    print(f"\nLog loss over logistic regression's, training on {size}\n{ratios.round(2)}")
    for model, runs in records.groupby("model"):
        sure, wrong = np.average(runs[["sure", "wrong"]], axis=0, weights=runs["rows"])
        print(
            f"{model}: geometric mean {gmean(ratios[model]):.3f}. {sure:.1%} of rows have a lower "
            f"bound above 0.99, and {wrong / max(sure, FLOOR):.2%} of those are wrong."
        )


def intervals():
    for model in models():
        print(f"\n{type(model).__name__}: coverage (width) of 90% intervals; 40, 200, 2,000 rows")
        for name, truth in TRUTHS.items():
            means = [coverage(model, truth, n, PROBLEMS).mean(axis=0) for n in (40, 200, 2000)]
            print(f"  {name:34}", *(f"{held:.2f} ({width:.2f}) " for held, width in means))


def text(folder):
    print("\nLog loss on text: BayesianNB, SemiNaiveNB, and their ratio")
    ratios = []
    for name, (words, label) in CORPORA.items():
        read = pd.read_excel if name.endswith(".xlsx") else pd.read_csv
        frame = read(folder / name, keep_default_na=False)
        X, y = frame[[words]].astype(str), frame[label].to_numpy()
        naive, semi = (
            np.mean([held_out_loss(model, X, y, *split(y, seed)) for seed in range(SPLITS)])
            for model in models(Text())
        )
        ratios.append(semi / naive)
        print(f"  {Path(name).stem:22} {naive:.3f} {semi:.3f} {ratios[-1]:.2f}")
    print(f"Geometric mean: {gmean(ratios):.3f}")


def speed(folder):
    print("\nSeconds to fit, the best of three: SemiNaiveNB, boosting, logistic regression")
    for name, X, y in read_tables(folder):
        if name in ("adult", "spambase", "satellite"):
            X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
            rivals = [
                HistGradientBoostingClassifier(),
                *[logistic_regression(X)] * (name == "adult"),
            ]
            times = [
                min(timeit.repeat(partial(model.fit, X, y), number=1, repeat=3))
                for model in (SemiNaiveNB(), *rivals)
            ]
            print(f"  {name:10}", *(f"{each:.2f}" for each in times))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=["tables", "intervals", "text", "speed"])
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    parts = {
        "tables": lambda: tables(given.folder, given.cache),
        "intervals": intervals,
        "text": lambda: text(given.folder),
        "speed": lambda: speed(given.folder),
    }
    warnings.filterwarnings("ignore", module="sklearn")  # rare classes, and defaults to change
    warnings.filterwarnings("ignore", category=BayesNBWarning)  # far values, after five rows
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
