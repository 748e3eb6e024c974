"""A request as a run saves it. The record's other fields hold its delta, seed and loss."""

import dataclasses
from typing import Any, Literal, Self

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, NonNegativeInt, model_validator

from genbound.metrics.asking import BUILT_IN, RESERVED, is_built_in
from genbound.results.claim import Label, plain
from genbound.results.errors import NotApplicableError
from genbound.results.metric import Loss, Metric
from genbound.results.request import Request


class Strict(BaseModel):
    """Saved fields, of which none may be unknown or of another type."""

    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=()
    )


class Unsaved(Metric):
    """Stands for a user's own metric in a loaded run, which holds no code."""

    def __init__(self, name: str, title: str) -> None:
        vars(self).update(name=name, _title=title)

    @property
    def title(self) -> str:
        return str(vars(self)["_title"])

    def losses(self, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[Any]:
        raise NotApplicableError("A metric of your own is not saved. Pass the metric itself.")


class SavedMetric(Strict):
    """One of genbound's metrics with its settings, or the name and title of a user's own."""

    name: str
    settings: dict[str, Label | None] | None
    title: str = ""

    @classmethod
    def of(cls, metric: Metric) -> Self:
        if not (is_built_in(metric) and dataclasses.is_dataclass(metric)):
            return cls(name=metric._key, settings=None, title=metric.title)
        names = [each.name for each in dataclasses.fields(metric) if each.init and not each.kw_only]
        given = {name: getattr(metric, name) for name in names}
        settings = {name: None if value is None else plain(value) for name, value in given.items()}
        return cls(name=metric._key, settings=settings)

    def metric(self) -> Metric:
        if self.settings is None:
            return Unsaved(self.name, self.title)
        return BUILT_IN[self.name](**self.settings)

    @model_validator(mode="after")
    def _is_known(self) -> Self:
        if self.settings is None and self.name in RESERVED:
            raise ValueError("the metric lacks its settings")
        try:
            self.metric()
        except (KeyError, TypeError) as error:
            raise ValueError("this release has no such metric; a later one may have") from error
        return self


class SavedRequest(Strict):
    """The fields of a `Request`. `names_loss` says whether the user gave a loss or a tolerance."""

    method: str
    task: Literal["auto", "classification", "regression"]
    names_loss: bool
    metrics: tuple[SavedMetric, ...]
    inequality: str
    seed_is_drawn: bool
    left_out: tuple[NonNegativeInt, ...]
    first_release: bool

    @classmethod
    def of(cls, request: Request) -> Self:
        metrics = tuple(map(SavedMetric.of, request.metrics))
        own: dict[str, Any] = {"names_loss": request.loss is not None, "metrics": metrics}
        return cls(**{name: getattr(request, name) for name in cls.model_fields.keys() - own} | own)

    def request(self, loss: Loss, **paid: Any) -> Request:
        """Return the request, given the certificate's loss and the settings that it keeps."""
        fields = self.model_dump(exclude={"names_loss", "metrics"})
        return Request(
            loss=dataclasses.replace(loss, per_group=False) if self.names_loss else None,
            metrics=tuple(saved.metric() for saved in self.metrics),
            per_group=loss.per_group,
            **fields,
            **paid,
        )
