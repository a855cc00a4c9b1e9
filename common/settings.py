"""Every setting of a world."""

from collections.abc import Mapping
from typing import Any, Literal, get_args
from zoneinfo import available_timezones

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    field_validator,
)

from .errors import InputError, refuse_unknown, unknown
from .scale import Scale

Aim = Literal["best", "spread", "likely"]
AIMS: tuple[str, ...] = get_args(Aim)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: str = Field(default="adaptive", description="The method of a query that names none")
    aim: Aim = Field(
        default="best", description="What adaptive's lists are for, if a query does not say"
    )
    neighbours: int = Field(
        default=40, ge=1, le=100_000, description="k: the raters that vote on an item"
    )
    neighbours_per: Literal["item", "user"] = Field(
        default="item", description="Choose the k neighbours for each item, or once for the user"
    )
    trust_threshold: float = Field(
        default=0.7, ge=0, le=1, description="θ: the least trust that counts"
    )
    web_size: int = Field(
        default=30, ge=1, le=1000, description="The size of a web of trust, and of a list of foes"
    )
    depth: int = Field(
        default=2, ge=1, le=6, description="The longest path of trust; 1 turns propagation off"
    )
    stand_ins: bool = Field(
        default=True, description="Let widely trusted users vote where no neighbour can"
    )
    defence: bool = Field(
        default=True, description="Let adaptive weigh ratings by earned trust, and discount crowds"
    )
    refresh_hours: float = Field(
        default=1.0, ge=1e-3, le=1e6, description="The period of the refresh, in hours"
    )
    fit_hours: float = Field(
        default=24.0, ge=1e-3, le=1e6, description="The period of adaptive's fit, in hours"
    )
    fit_change: float = Field(
        default=0.01, ge=0, le=1, description="The share of the ratings that must change for a fit"
    )
    reply_seconds: float = Field(
        default=2.0, ge=1e-3, le=1e6, description="How long an agent waits for a direct reply"
    )
    scale: Scale = Field(default=Scale(), description="The lowest and highest rating")
    timezone: str = Field(default="Asia/Kolkata", description="The zone of local times")
    clock: Literal["simulated", "real"] = Field(
        default="simulated", description="Move only when told to, or follow the real time"
    )
    parameters: tuple[tuple[str, bool | int | float | str | None], ...] = Field(
        default=(), description="Those of methods' own parameters that were set, each by its name"
    )

    @field_validator("parameters", mode="before")
    @classmethod
    def _as_pairs(cls, value: Any) -> Any:
        """Settings are keys of caches, so they cannot hold a dict."""
        return sorted(value.items()) if isinstance(value, Mapping) else value

    @field_serializer("parameters")
    def _as_dict(self, pairs: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
        return dict(pairs)

    @field_validator("scale", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: Scale) -> Scale:
        if not -1000 <= scale.lo < scale.hi <= 1000:
            raise ValueError("give the lowest rating and then the highest, within ±1000")
        return scale

    def changed(self, changes: Mapping[str, Any] | Settings) -> Settings:
        """A copy with some values changed, or an InputError that names the bad one.

        Args:
            changes: The new values, by name.
        """
        changes = named_in(changes)
        refuse_unknown("setting", changes, Settings.model_fields)
        try:
            settings = Settings(**{**self.model_dump(), **changes})
        except ValidationError as error:
            name, why = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]
            why = why.removeprefix("Value error, ").replace("Input should", "it should")
            raise InputError(f"The setting {name} cannot be {changes[name]!r}: {why}.") from None
        if settings.timezone != self.timezone and settings.timezone not in available_timezones():
            raise unknown("time zone", settings.timezone, available_timezones())
        return settings

    def value_of(self, name: str) -> Any:
        """A setting, or a method's own parameter that has been set.

        Args:
            name: Its name.
        """
        return getattr(self, name) if name in Settings.model_fields else dict(self.parameters)[name]


def named_in(settings: Mapping[str, Any] | Settings) -> dict[str, Any]:
    """The values that were given, without the defaults of a Settings."""
    if isinstance(settings, Settings):
        return settings.model_dump(exclude_unset=True)
    return dict(settings)
