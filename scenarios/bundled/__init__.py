"""The bundled scenarios. They import as any script does, so that a copy runs anywhere."""
