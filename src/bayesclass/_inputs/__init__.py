"""Conversion of user-supplied containers to a validated Frame or Dataset."""
