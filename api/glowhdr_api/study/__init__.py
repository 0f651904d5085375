"""The small web app on which a study's observers vote."""
