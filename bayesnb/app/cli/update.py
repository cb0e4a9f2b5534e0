"""`bayesnb update`: add labelled rows to a saved model."""

from pathlib import Path
from typing import Any

from bayesnb._util.errors import listing, warn
from bayesnb._util.wording import counted
from bayesnb.app.cli import say
from bayesnb.app.cli.new_rows import NewRows
from bayesnb.app.cli.output import check_outputs
from bayesnb.app.cli.progress import progress
from bayesnb.estimators import load
from bayesnb.model.base import fit_of


def run(model: Path, data: Path, save: Path, **given: Any) -> None:
    check_outputs({"--save": save}, [model, data])
    fitted = load(model)
    new, classes = NewRows(fitted, data, given, labelled=True), set(fitted.classes_.tolist())
    new.survey(strict=True)
    if new.are_training_rows():
        warn("These are the rows that the model was fitted to, so each will now count twice.")
    with progress("Updating", new.reader.rows) as advance:
        for batch in new.batches(new.holding.columns):
            X, y, _ = batch
            arguments: dict[str, Any] = {"sample_weight": new.reader.weights(y.index)}
            if not fit_of(fitted).is_naive:
                arguments["groups"] = new.holding.groups(batch, new.reader)
            fitted.partial_fit(X, y, **arguments)
            advance(len(y))
    fitted.save(save)
    if added := [label for label in fitted.classes_.tolist() if label not in classes]:
        say(f"The model has gained {counted(len(added), 'class')}: {listing(added)}.")
    if not fit_of(fitted).is_naive:
        say("The model keeps no earlier rows, so a fit to all of them may do a little better.")
    total = fitted.class_count_.sum()
    say(f"Added {counted(new.reader.rows, 'row')}, making {total:,.10g}. Wrote {save}.")
