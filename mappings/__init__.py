"""Index settings, analyzers and mappings as JSON. Installed as `esir.mappings`."""
