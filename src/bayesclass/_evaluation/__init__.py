"""Reports, cross-validation, stability, dependence and prior estimation."""
