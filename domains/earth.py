"""Positions as points in space, in which distances need no sines."""

import numpy as np

EARTH_RADIUS_KM = 6371.0088


def points_at(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """(3, places): in kilometres from the centre of the Earth, given radians."""
    ring = np.cos(latitude)
    unit = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    return EARTH_RADIUS_KM * np.array(unit)


def straight_km(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """From one point to each of some, through the Earth. In a city, that is as over its surface."""
    gaps = points - origin[:, None]
    return np.sqrt(np.einsum("ip,ip->p", gaps, gaps))


def great_circle_km(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """From one point to each of some, over the surface."""
    diameter = 2 * EARTH_RADIUS_KM
    return diameter * np.arcsin(np.minimum(straight_km(points, origin) / diameter, 1))
