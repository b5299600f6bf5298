"""Checks of each model code path on this device against plain fp32."""
