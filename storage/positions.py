"""Where a sub-domain's places lie, as the catalogue stood at one moment of a run."""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select

from . import schema
from .repository import Repository

_c, _e = schema.catalogue.c, schema.events.c


class Positions:
    """Rows of `item, name, latitude, longitude`, as they were known before message `seq`."""

    def __init__(self, repository: Repository, domain: str, seq: int) -> None:
        self._repository = repository
        before = select(_e.id).where(_e.after < seq).order_by(_e.id.desc()).limit(1)
        event = repository.execute(before).scalar() or 0
        latest = select(func.max(_c.id)).where(_c.domain == domain, _c.event <= event)
        self._placed = select(_c.item, _c.name, _c.latitude, _c.longitude).where(
            _c.id.in_(latest.group_by(_c.item)), _c.latitude.is_not(None), _c.longitude.is_not(None)
        )

    def of(self, items: Sequence[str]) -> list[Any]:
        return self._repository.execute(self._placed.where(_c.item.in_(items))).all()

    def nearest(self, north: float, east: float, most: int, besides: Sequence[str]) -> list[Any]:
        up = _c.latitude - north
        across = (_c.longitude - east) * math.cos(math.radians(north))
        query = self._placed.where(_c.item.not_in(besides)).order_by(up * up + across * across)
        return self._repository.execute(query.limit(most)).all()
