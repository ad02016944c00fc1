"""``aebook.compare``: cross-validation against baselines, with a report and diagnostics."""
