"""What a prior may be called. Apart, since the options must load without numpy."""

PRIOR_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
