"""`genbound evaluate`. Heavy libraries load only once it runs."""

from dataclasses import replace

from genbound.cli.delivery import DELIVERY, RISK, Delivery, Risk
from genbound.cli.flags import FILE_FORM, File, FileForm, Seed, random_state
from genbound.cli.terminal import working
from genbound.tables.options import Task


def evaluate(
    file: File,
    /,
    *,
    truth: str,
    predicted: str,
    per_class: bool = False,
    inequality: str = "auto",
    delta: float = 0.05,
    seed: Seed = 0,
    n_candidates: int = 1,
    task: Task | None = None,
    text_labels: bool = False,
    risk: Risk = RISK,
    form: FileForm = FILE_FORM,
    delivery: Delivery = DELIVERY,
) -> None:
    """Prove a bound from any model's predictions for rows that it has not seen.

    Parameters
    ----------
    file
        A table: delimited text or Parquet of any length, Excel or ARFF. - is standard input.
    truth
        The column of true values: its name, or its number counting from 1.
    predicted
        The column of predictions. A missing one counts as a failure.
    per_class
        Add bounds on each class's recall and precision.
    inequality
        auto, binomial, chernoff, bernstein or betting. With anytime you may add rows and run
        again as often as you like.
    delta
        The allowed chance that the bound is wrong.
    seed
        Seeds the choice of the rows that set an open tolerance. With random, one is drawn.
    n_candidates
        How many models were scored on these rows. The bound pays for the choice.
    task
        Whether the columns hold classes or quantities. Detected unless given.
    text_labels
        Compare labels as they are written, so that 1 and 1.0 are different classes.
    """
    delivery.check(risk)
    with working() as progress:
        progress("Reading the predictions", 0, 1)
        from genbound.tables.predictions import opened_predictions
        from genbound.workflows.predictions import certify_batches
        from genbound.workflows.request import as_request

        with opened_predictions(
            file,
            truth,
            predicted,
            form,
            groups=risk.groups,
            task=task or risk.task,
            as_text=text_labels,
        ) as rows:
            request = as_request(
                delta=delta,
                random_state=random_state(seed),
                n_candidates=n_candidates,
                metrics=risk.metric,
                positive=None if risk.positive is None else rows.label(risk.positive),
                per_class=per_class,
                groups=risk.groups,
                tolerance=risk.tolerance,
                loss=risk.loss,
                loss_max=risk.loss_max,
                inequality=inequality,
                task=rows.task,
            )
            if delivery.out is None:
                certificate, origin = certify_batches(rows, request, side=rows.side), None
            else:
                from genbound.runs.origin import PredictionFile, WatchedFile

                reading = PredictionFile(
                    truth=truth,
                    predicted=predicted,
                    groups=risk.groups,
                    task=rows.task,
                    as_text=text_labels,
                    form=form,
                )
                watched = WatchedFile(rows, reading)
                certificate = certify_batches(watched, request, side=rows.side)
                origin = watched.origin()
    delivery.finish(replace(certificate, notes=rows.notes() + certificate.notes), risk, origin)
